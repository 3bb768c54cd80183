#pragma once

#include "storage/model/run.h"

namespace warpsight::test {

// Gives each table of `run` one row with every field, and one with few.
inline void fill_tables(Run& run) {
  run.summary = {{{"row",
                   Kind::Op,
                   1,
                   2,
                   3,
                   4,
                   5,
                   6,
                   7,
                   8,
                   -9,
                   10,
                   11,
                   12,
                   13,
                   "[[1]]",
                   "a\nb",
                   {{"Node \"ID\"", "0"}}},
                  {"bare"}},
                 20,
                 30};
  run.measurements = {{"matmul", 40, 5, {{"threads", "1"}}}, {"no spread", 41}};
  run.metrics = {{"gemm", 2, "GPU", "Memory", "Throughput", "1.5 GB/s", 1.5e9, "byte/s"},
                 {.name = "advice", .text = "words"}};
}

}  // namespace warpsight::test

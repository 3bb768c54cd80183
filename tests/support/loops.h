#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "tests/support/traces.h"

// Loops with marked steps, and one thing wrong at a time. Times are microseconds.
namespace warpsight::test {

struct Loop {
  std::int64_t steps = 6;
  std::int64_t kernel = 980;  // A step is 20 longer than its kernels.
  std::int64_t launches = 1;
  std::vector<std::int64_t> compiles_in;  // These steps first compile for 50 ms.
  std::int64_t set_up = 0;                // Before the first step.
  std::int64_t between = 0;               // Between two marks.
};

inline Trace loop(const Loop& spec) {
  Trace trace;
  if (spec.set_up > 0) trace.op("load_weights", 0, spec.set_up);
  std::int64_t now = spec.set_up;
  for (std::int64_t step = 0; step < spec.steps; ++step) {
    const std::int64_t start = now;
    if (std::ranges::count(spec.compiles_in, step) > 0) {
      trace.slice("user_annotation", "compile_inner (dynamo_timed)", now, 50'000);
      now += 50'000;
    }
    for (std::int64_t i = 0; i < spec.launches; ++i)
      trace.op("aten::mm", now + 2 * i + 1, 2)
          .kernel("gemm", now + 2 * i + 1, now + 15 + i * spec.kernel, spec.kernel);
    now += 20 + spec.launches * spec.kernel;
    trace.slice("user_annotation", "ProfilerStep#" + std::to_string(step), start, now - start);
    now += spec.between;
  }
  return trace;
}

struct Served {
  std::string mark;
  std::int64_t time = 0;
};

// Ranges that follow each other, each nearly filled by one kernel.
inline Trace served(const std::vector<Served>& steps) {
  Trace trace;
  std::int64_t now = 0;
  for (const Served& step : steps) {
    trace.slice("user_annotation", step.mark, now, step.time)
        .kernel("gemm", now + 2, now + 5, step.time - 5);
    now += step.time;
  }
  return trace;
}

// Steps with no GPU: `first` and then 600 of aten::mm. With no name, `first` leaves no record.
inline Trace cpu_loop(const std::string& first, std::int64_t time) {
  Trace trace;
  for (std::int64_t step = 0; step < 5; ++step) {
    const std::int64_t at = step * (time + 600);
    trace.slice("user_annotation", "ProfilerStep#" + std::to_string(step), at, time + 600)
        .op("aten::mm", at + time, 600);
    if (!first.empty()) trace.slice("user_annotation", first, at, time);
  }
  return trace;
}

}  // namespace warpsight::test

#pragma once

#include "storage/import/nsight/tables.h"
#include "storage/model/sieve.h"

namespace warpsight::nsight {

// What `nvprof -o` and the Visual Profiler write. It holds one process.
bool is_nvprof_database(const Tables& tables);
Run read_nvprof_database(Tables& tables, Sieve* sieve, Progress& progress);

}  // namespace warpsight::nsight

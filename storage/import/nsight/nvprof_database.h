#pragma once

#include "storage/build/window_filter.h"
#include "storage/import/nsight/tables.h"

namespace warpsight::nsight {

// What `nvprof -o` and the Visual Profiler write. It holds one process.
bool is_nvprof_database(const Tables& tables);
Run read_nvprof_database(Tables& tables, WindowFilter* filter, Progress& progress);

}  // namespace warpsight::nsight

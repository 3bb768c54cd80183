#pragma once

#include "storage/build/window_filter.h"
#include "storage/import/nsight/tables.h"

namespace warpsight::nsight {

// What `nsys export --type sqlite` writes.
bool is_nsys_database(const Tables& tables);
Run read_nsys_database(Tables& tables, WindowFilter* filter, Progress& progress);

}  // namespace warpsight::nsight

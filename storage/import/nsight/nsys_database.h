#pragma once

#include "storage/import/nsight/tables.h"
#include "storage/model/run.h"

namespace warpsight::nsight {

// What `nsys export --type sqlite` writes.
bool is_nsys_database(const Tables& tables);
Run read_nsys_database(Tables& tables, Progress& progress);

}  // namespace warpsight::nsight

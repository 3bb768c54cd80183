#pragma once

#include "storage/import/nsight/tables.h"
#include "storage/model/sieve.h"

namespace warpsight::nsight {

// What `nsys export --type sqlite` writes.
bool is_nsys_database(const Tables& tables);
Run read_nsys_database(Tables& tables, Sieve* sieve, Progress& progress);

}  // namespace warpsight::nsight

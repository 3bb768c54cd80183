#pragma once

#include <span>

#include "storage/model/progress.h"
#include "storage/model/run.h"
#include "storage/sqlite/database.h"

namespace warpsight::db {

// Makes the tables and views in an empty database and stores the runs.
void fill_database(const sqlite::Database& database, std::span<const RunPtr> runs,
                   Progress& progress);

}  // namespace warpsight::db

#pragma once

#include <span>
#include <vector>

#include "storage/model/marks.h"
#include "storage/sqlite/database.h"

// The table `mark`.
namespace warpsight::db {

// Moves the marks that the runs carry from `run_metadata` to it. The runs are written already.
void write_marks(const sqlite::Database& database, std::span<const RunPtr> runs);
// A file without the table has no marks.
void read_marks(const sqlite::Database& database, std::vector<Run>& runs);

}  // namespace warpsight::db

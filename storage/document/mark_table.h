#pragma once

#include <span>
#include <vector>

#include "storage/model/marks.h"
#include "storage/sqlite/database.h"

// The `mark` table and the `marks` view.
namespace warpsight::db {

// Makes both and fills them with the marks that the runs carry. The runs are written already.
void write_marks(const sqlite::Database& database, std::span<const RunPtr> runs);
// A file without the table has no marks.
void read_marks(const sqlite::Database& database, std::vector<Run>& runs);

}  // namespace warpsight::db

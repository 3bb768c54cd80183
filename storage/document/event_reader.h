#pragma once

#include <vector>

#include "storage/build/window_filter.h"
#include "storage/document/file_ids.h"
#include "storage/sqlite/database.h"

namespace warpsight::db {

// Reads the events of runs whose other lists are filled, on all cores. With a finder, a run may be
// read in part: its tracks then shrink, and its ids say what was kept.
void read_events(const sqlite::Database& database, std::vector<Run>& runs, std::vector<RunIds>& ids,
                 const WindowFinder* finder, Progress& progress);

}  // namespace warpsight::db

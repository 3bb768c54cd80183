#pragma once

#include <string_view>
#include <vector>

#include "base/progress.h"
#include "storage/build/window_filter.h"
#include "storage/sqlite/database.h"

namespace warpsight::db {

struct RunIds;

// Throws Error unless `holds`. `table` is where the wrong value stands.
void require(bool holds, std::string_view table);

// Fills the timelines of `runs`, which already have their origin and wall time.
void read_timelines(const sqlite::Database& database, std::int64_t version, std::vector<Run>& runs,
                    const WindowFinder* finder, Progress& progress);

// Only their processes, threads, symbols and tracks, and if asked their stacks and samples.
std::vector<RunIds> read_timeline_outlines(const sqlite::Database& database, std::vector<Run>& runs,
                                           bool with_samples);

}  // namespace warpsight::db

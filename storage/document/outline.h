#pragma once

#include <filesystem>
#include <vector>

#include "base/progress.h"
#include "storage/document/file_ids.h"
#include "storage/model/run.h"
#include "storage/sqlite/database.h"

namespace warpsight::db {

// A .warpsight file with all that is quick to read of it, however large it is.
struct Outline {
  sqlite::Database database;
  // Their timelines have processes, threads, symbols and tracks, but none of the tracks' events. So
  // they are only for what describes a run.
  std::vector<Run> runs;
  std::vector<RunIds> ids;  // By run.
};

// Throws Error for a file that is damaged, of another version, or whose own tables were altered.
Outline read_outline(const std::filesystem::path& path, Progress& progress, bool with_samples);

// Lets SQL read the file where it lies, through this version's views and not its own.
void open_to_queries(Outline& outline);

}  // namespace warpsight::db

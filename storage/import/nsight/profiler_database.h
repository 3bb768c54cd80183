#pragma once

#include <filesystem>

#include "storage/import/core/importer.h"
#include "storage/sqlite/database.h"

namespace warpsight {

// Any SQLite file. Those of Nsight Systems and nvprof are read; others are NotAProfile.
Format profiler_database_format();

Run read_profiler_database(const std::filesystem::path& file, Progress& progress,
                           WindowFilter* filter = nullptr);
// Throws Error if the file is cut off.
sqlite::Database open_profiler_database(const std::filesystem::path& file,
                                        const Progress& progress);

}  // namespace warpsight

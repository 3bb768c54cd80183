#pragma once

#include <filesystem>
#include <functional>

#include "storage/import/core/importer.h"
#include "storage/import/nsight/tables.h"

namespace warpsight {

// Any SQLite file. Those of Nsight Systems and nvprof are read; others are NotAProfile.
Format profiler_database_format();

Run read_profiler_database(const std::filesystem::path& file, Progress& progress,
                           WindowFilter* filter = nullptr);
// Opens a database for `read`. Of a file that is cut off it gives the whole rows, and each run says
// so. Any Error becomes one that says what is wrong with the file.
using TableReader = std::function<std::vector<Run>(nsight::Tables&)>;
std::vector<Run> read_tables(const std::filesystem::path& file, Progress& progress,
                             const TableReader& read);

}  // namespace warpsight

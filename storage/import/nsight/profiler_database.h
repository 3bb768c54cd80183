#pragma once

#include <filesystem>

#include "storage/import/core/importer.h"

namespace warpsight {

// Any SQLite file. Those of Nsight Systems and nvprof are read; others are NotAProfile.
Format profiler_database_format();

Run read_profiler_database(const std::filesystem::path& file, Progress& progress,
                           WindowFilter* filter = nullptr);

}  // namespace warpsight

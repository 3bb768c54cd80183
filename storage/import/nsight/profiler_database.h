#pragma once

#include <filesystem>

#include "storage/import/importer.h"

namespace warpsight {

// Any SQLite file. Those of Nsight Systems and nvprof are read; others are NotAProfile.
Format profiler_database_format();

Run read_profiler_database(const std::filesystem::path& file, Progress& progress,
                           Sieve* sieve = nullptr);

}  // namespace warpsight

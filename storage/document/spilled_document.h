#pragma once

#include <filesystem>
#include <span>

#include "base/progress.h"
#include "storage/model/spilled_timeline.h"

namespace warpsight::db {

// Fills a new or empty file, as for runs in memory. Spilled runs have no marks.
void write_document(std::span<const SpilledRun> runs, const std::filesystem::path& path,
                    Progress& progress);

}  // namespace warpsight::db

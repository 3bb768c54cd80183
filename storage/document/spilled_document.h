#pragma once

#include <filesystem>
#include <span>

#include "base/progress.h"
#include "storage/model/spilled_timeline.h"

namespace warpsight::db {

// As for runs in memory. These have no marks.
void write_document(std::span<const SpilledRun> runs, const std::filesystem::path& path,
                    Progress& progress);

}  // namespace warpsight::db

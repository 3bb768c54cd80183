#pragma once

#include <filesystem>
#include <span>
#include <vector>

#include "storage/model/marks.h"

namespace warpsight::db {

// Puts a list of marks for each run in place of those in a file that write_document() has just
// made. Runs never change and are too large to copy, so edited marks are saved this way.
void replace_marks(const std::filesystem::path& path, std::span<const std::vector<Mark>> by_run);

}  // namespace warpsight::db

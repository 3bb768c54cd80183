#pragma once

#include <filesystem>
#include <string>

#include "storage/import/core/input.h"

// For running the user's own nsys or ncu on a report in one of their closed formats.
namespace warpsight::nsight {

// The tools go by a file's ending, and may upgrade an old report in place or write beside it. So
// they get a copy in a folder of its own.
void copy_to(Input& input, const std::filesystem::path& copy);

// The end of what a tool printed, on one line and without its progress bars.
std::string last_words(const std::filesystem::path& log);

}  // namespace warpsight::nsight

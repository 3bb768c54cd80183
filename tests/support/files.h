#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "storage/model/run.h"

namespace warpsight::test {

// A path below the root of the repository.
std::filesystem::path source_path(std::string_view relative);
std::string read_file(const std::filesystem::path& path);
void write_file(const std::filesystem::path& path, std::string_view bytes);

// Imports `bytes` as if they were a file called "input".
std::vector<Run> import_all(std::string bytes);
// The same, for bytes that must hold exactly one run.
Run import_one(std::string bytes);
// The message with which `bytes` are refused, or "accepted".
std::string import_error(std::string bytes);

// As Chrome JSON.
std::string exported(const Run& run);

}  // namespace warpsight::test

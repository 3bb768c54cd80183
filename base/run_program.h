#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/progress.h"

namespace warpsight {

// The program of that name in the absolute folders of PATH.
std::optional<std::filesystem::path> find_program(std::string_view name);

// The words as exec() and posix_spawn() take them. It points into `words`.
std::vector<char*> argv_of(std::vector<std::string>& words);

// Runs a program with no shell and no input, and writes all that it prints to `log`. Says whether
// it succeeded. On cancellation it ends the program and its children, and throws Cancelled.
bool run_program(const std::filesystem::path& program, const std::vector<std::string>& arguments,
                 const std::filesystem::path& log, const Progress& progress);

}  // namespace warpsight

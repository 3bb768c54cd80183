#pragma once

#include <string>
#include <vector>

namespace warpsight::cli {

// Becomes warpsight-gui, from beside this program or else from the PATH. Throws Error if it cannot.
[[noreturn]] void start_application(std::vector<std::string> arguments);

}  // namespace warpsight::cli

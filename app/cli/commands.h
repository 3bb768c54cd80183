#pragma once

#include <string>
#include <vector>

#include "app/cli/console.h"

namespace warpsight::cli {

// The whole command line but the program's name. Returns the exit status.
int run_command(std::vector<std::string> arguments, const Streams& streams);

}  // namespace warpsight::cli

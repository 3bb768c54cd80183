#pragma once

#include "app/cli/console.h"
#include "app/cli/options.h"

namespace warpsight::cli {

// Finds the two sides in the inputs, and reports on them. Returns the exit status.
int diff_command(const Options& options, Console& console);

}  // namespace warpsight::cli

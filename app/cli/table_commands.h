#pragma once

#include "app/cli/console.h"
#include "app/cli/options.h"

namespace warpsight::cli {

void table_command(const Options& options, Console& console);
void kernel_command(const Options& options, Console& console);

}  // namespace warpsight::cli

#pragma once

#include <string>
#include <string_view>

#include "app/cli/command_help.h"

namespace warpsight::cli {

// warpsight(1), in roff.
std::string man_page(const CommandHelp& program, std::string_view version);

}  // namespace warpsight::cli

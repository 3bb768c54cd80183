#pragma once

#include <string>

#include "app/cli/command_help.h"

// Scripts that complete commands, options and their choices, and file names elsewhere.
namespace warpsight::cli {

std::string bash_completions(const CommandHelp& program);
std::string zsh_completions(const CommandHelp& program);
std::string fish_completions(const CommandHelp& program);

}  // namespace warpsight::cli

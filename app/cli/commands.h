#pragma once

#include <string>
#include <vector>

#include "app/cli/console.h"
#include "app/cli/options.h"

namespace warpsight::cli {

// The whole command line but the program's name. Returns the exit status.
int run_command(std::vector<std::string> arguments, const Streams& streams);
// The same with the process's own streams.
int run_in_terminal(std::vector<std::string> arguments);

// Each command returns the exit status.
using Command = int(const Options&, Console&);
Command open_command;
Command diff_command;
Command roofline_command;
Command memory_command;
Command ab_command;
Command tree_command;
Command layers_command;
Command digest_command;
Command serve_command;
// In profile_commands.cpp.
Command info_command, table_command, kernel_command, analyze_command, sql_command, write_command;
// In path_commands.cpp.
Command path_command, what_if_command;
// In collector_commands.cpp.
Command record_command, capture_command, recover_command, overhead_command, doctor_command;

}  // namespace warpsight::cli

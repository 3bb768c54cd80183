#pragma once

#include <functional>
#include <string>

#include "app/cli/console.h"
#include "app/cli/options.h"

// What --report does, for each command that has it.
namespace warpsight::cli {

// Throws Error for a file that must not be replaced. Call it before the long load.
void check_report_files(const Options& options);
// Prints the report as --format asks, and saves it in each file of --report.
void print_and_save(const Options& options, Console& console,
                    const std::function<std::string(const ReportOptions&)>& report);

}  // namespace warpsight::cli

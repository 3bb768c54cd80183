#pragma once

#include "analysis/compare/comparison.h"
#include "app/cli/console.h"
#include "app/cli/options.h"

namespace warpsight::cli {

// Finds the two sides in the inputs, and reports on them. Returns the exit status.
int diff_command(const Options& options, Console& console);

// Compares, prints the report and applies the gate. Returns the exit status.
int report_comparison(const Sides& sides, const Options& options, Console& console);

}  // namespace warpsight::cli

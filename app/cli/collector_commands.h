#pragma once

#include "app/cli/console.h"
#include "app/cli/options.h"

// The commands that run programs. Each returns the exit status.
namespace warpsight::cli {

int record_command(const Options& options, Console& console);
int recover_command(const Options& options, Console& console);
int ab_command(const Options& options, Console& console);
int overhead_command(const Options& options, Console& console);
int doctor_command(const Options& options, Console& console);

}  // namespace warpsight::cli

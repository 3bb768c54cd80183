#pragma once

#include "collector/record/system.h"

// Where the collector's parts are on this machine.
namespace warpsight::collector {

// The four parts lie in lib/warpsight, beside the folder of the running program. Each function
// throws Error if its part is missing.
fs::path injected_library();
fs::path preloaded_library();
fs::path python_hooks_folder();
fs::path probe_program();

// The libcupti for a program that brings none, or an empty path.
fs::path find_cupti();

}  // namespace warpsight::collector

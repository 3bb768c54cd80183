#pragma once

#include "collector/record/child.h"

// How the collector gets into a program: through its environment.
namespace warpsight::collector {

// Adds the variables that load the collector, and returns warnings about what stands in the way.
std::vector<std::string> add_injection(Environment& environment, const Capture& capture,
                                       const fs::path& session);

}  // namespace warpsight::collector

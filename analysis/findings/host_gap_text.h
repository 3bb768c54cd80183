#pragma once

#include <string>
#include <vector>

#include "analysis/findings/overview.h"
#include "analysis/host/host_gap.h"

namespace warpsight {

// All that is known of a gap of the host, a sentence each: where in the code it lies, its step,
// what the GPU and the process's other threads did meanwhile, and how to learn more.
std::vector<std::string> describe(const Overview& overview, const HostGap& gap);

}  // namespace warpsight

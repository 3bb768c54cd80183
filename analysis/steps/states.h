#pragma once

#include <vector>

#include "analysis/steps/timing.h"

namespace warpsight {

// Tells which of the timed steps are partial, warm-up or slow.
void judge_states(const Run& run, const HostActivity& host, const std::vector<StepCounts>& counts,
                  Steps& steps);

}  // namespace warpsight

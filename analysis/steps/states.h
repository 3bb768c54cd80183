#pragma once

#include <vector>

#include "analysis/steps/steps.h"
#include "analysis/steps/timing.h"

namespace warpsight {

// Tells which of the timed steps are partial, warm-up or slow.
void classify_steps(const Run& run, const HostActivity& host, const std::vector<StepCounts>& counts,
                    Steps& steps);

// Tells how much of each pause between an engine's steps is a wait for requests.
void mark_waits_for_requests(const Timeline& timeline, Steps& steps);

}  // namespace warpsight

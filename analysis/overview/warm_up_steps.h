#pragma once

#include <vector>

#include "analysis/analysed_run.h"
#include "analysis/overview/host_activity.h"
#include "analysis/steps.h"

namespace warpsight {

// For each step, whether it is warm-up: set-up takes a tenth of it, or it is among the first and
// far too long.
std::vector<bool> warm_up_steps(const std::vector<Step>& steps, const HostActivity& host);

// The mean of the marked steps that are whole and no warm-up. Linear in the events, if there are
// steps.
MaybeNanos steady_step_time(const AnalysedRun& run);

}  // namespace warpsight

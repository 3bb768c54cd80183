#pragma once

#include <vector>

#include "analysis/host/host_activity.h"
#include "analysis/steps/steps.h"

// What find_steps() does with the steps that it has found, in this order.
namespace warpsight {

// What shows whether the recording holds all of a step.
struct StepCounts {
  std::int64_t size = 0;  // The step's GPU work, or with no GPU its host events.
  std::int64_t lost = 0;  // Launches whose work the trace lacks.
};

// Gives each step its window, pause and GPU time, and finds the work that belongs to none.
std::vector<StepCounts> time_steps(const Timeline& timeline, const HostActivity& host,
                                   Steps& steps);

// Tells which of the timed steps are partial, warm-up or slow.
void classify_steps(const Run& run, const HostActivity& host, const std::vector<StepCounts>& counts,
                    Steps& steps);

// Tells how much of each pause between an engine's steps is a wait for requests.
void mark_waits_for_requests(const Timeline& timeline, Steps& steps);

}  // namespace warpsight

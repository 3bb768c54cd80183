#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "analysis/time_window.h"
#include "storage/model/run.h"

namespace warpsight {

struct Step {
  std::int64_t number = 0;
  Interval span;
  // The recording ended in it, so it is left out of the step time.
  bool partial = false;
};

// The N of "ProfilerStep#N".
std::optional<std::int64_t> step_number(std::string_view event_name);

// The steps that the profiler marked, in time order.
std::vector<Step> marked_steps(const Timeline& timeline);

// The rounds of a run with no marks, numbered from 1, if most of its ops repeat the same
// number of times. A round may be a layer and not a step, so this only chooses what to show.
std::vector<Step> repeated_rounds(const Timeline& timeline);

// The mean of the whole steps.
MaybeNanos step_time(const std::vector<Step>& steps);

}  // namespace warpsight

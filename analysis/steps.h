#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/time_window.h"
#include "storage/model/run.h"
#include "storage/model/sieve.h"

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

// The part of a run that a report is about. Times count from its first event.
struct Scope {
  MaybeNanos from;
  MaybeNanos to;
  std::optional<std::int64_t> step;
  std::string step_range;  // The range whose calls are the steps, if one was chosen.

  bool is_whole_run() const { return !from && !to && !step; }
};

// Lets a reader leave out most of what restrict_to() would drop.
PartFinder finder_for(const Scope& scope);
// Empty for the whole run. Throws Error if the run has no such part.
std::optional<TimeWindow> window_of(const Run& run, const Scope& scope);

// The events that start in the scope. With a step, GPU work goes by when it was launched.
// Throws Error if the run has no such part.
Run restrict_to(const Run& run, const Scope& scope);

}  // namespace warpsight

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analysis/index/time_window.h"
#include "storage/build/window_filter.h"
#include "storage/model/run.h"

namespace warpsight {

// The part of a run that a report is about. Times count from its first event.
struct Scope {
  MaybeNanos from;
  MaybeNanos to;
  std::optional<std::int64_t> step;
  std::string step_range;  // The range whose calls are the steps, if one was chosen.
  // Traces of the capture of its graphs, from which replays get their ops.
  std::vector<std::string> captured;

  bool is_whole_run() const { return !from && !to && !step; }
};

// Lets a reader leave out most of what restrict_to() would drop.
WindowFinder finder_for(const Scope& scope);
// The window that a scope stands for, or none for the whole run. Throws Error if the run has no
// such part.
std::optional<TimeWindow> window_of(const Run& run, const Scope& scope);

// The events that start in the scope. With a step, GPU work goes by when it was launched.
// Throws Error if the run has no such part.
Run restrict_to(const Run& run, const Scope& scope);

// The same part, with a mark by which restrict_to() will not cut it again: its times now count from
// its own start. Another machine sends it in place of the whole run.
Run marked_part(const Run& run, const Scope& scope);
bool is_marked_part(const Run& run, const Scope& scope);
// What the steps are, if the scope chooses one and the run marks none. Empty otherwise.
std::string how_steps_are_guessed(const Run& run, const Scope& scope);

}  // namespace warpsight

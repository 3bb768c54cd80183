#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/steps/steps.h"

// Steps that ranges mark. They come with `span` and `launches`, and are not timed yet.
namespace warpsight {

// The calls of the range that `range` names or matches. With none given, the marks of a serving
// engine or else of the profiler. It reads only those events, so an outline of a run is enough.
Steps marked_steps(const Timeline& timeline, std::string_view range = {});
// Whether marked_steps() could take an event of this name.
std::function<bool(std::string_view)> mark_test(const std::string& range);

// The names of ranges that could be chosen as steps, those with the most time first.
std::vector<std::string> step_range_choices(const Timeline& timeline);

struct Calls {
  std::vector<EventId> events;  // In time order.
  ThreadId thread{};
};

// The outermost host events that pass `test`, on the thread that has the most.
Calls calls_of(const Timeline& timeline, const std::function<bool(std::string_view, Kind)>& test);
// A step for each call, numbered from 1. GPU work between two calls counts with the first.
Steps steps_of_calls(const Timeline& timeline, const Calls& calls, StepSource source,
                     std::string how);

}  // namespace warpsight

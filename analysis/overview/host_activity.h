#pragma once

#include <cstdint>
#include <map>
#include <string_view>
#include <vector>

#include "analysis/coverage.h"
#include "analysis/gpu_activity.h"

namespace warpsight {

// Host work that is known to keep a GPU waiting.
enum class Activity : std::uint8_t { None, DataLoading, WarmUp, Profiler, Synchronising };

// As far as the name tells, so it also serves the rows of a printed table.
Activity activity_named(std::string_view name, Kind kind);
bool is_pageable_copy(std::string_view name, Kind kind);
bool is_allocation_call(std::string_view name, Kind kind);

// The events of one activity, to be asked how much of a window they cover.
class EventCover {
 public:
  EventCover() = default;
  EventCover(const Timeline& timeline, std::vector<EventId> events);

  // In time order, without those that lie inside another.
  const std::vector<EventId>& events() const { return coverage_.events(); }
  const Coverage& coverage() const { return coverage_; }
  // The event that covers most of `window`, or kNoEvent.
  EventId largest_in(const Timeline& timeline, Interval window) const;

 private:
  Coverage coverage_;
};

struct HostActivity {
  // By thread, since a loader that prefetches in the background keeps nobody waiting.
  std::map<ThreadId, EventCover> data_loading;
  EventCover warm_up;
  EventCover profiler;
  // The calls that wait for the GPU, in order of end.
  std::map<ProcessId, std::vector<EventId>> blocking_calls;
  // The end of the warm-up steps that lead the run. It is set by whoever knows the steps.
  Nanos steady_from = 0;
};

// Linear in the number of events.
HostActivity host_activity(const Timeline& timeline);

}  // namespace warpsight

#pragma once

#include "storage/model/timeline.h"

namespace warpsight {

// Picks the events that start in a span of time. They stay whole.
struct TimeWindow {
  Interval span;
  // GPU work goes by when it was launched, as it does for a step.
  bool by_launch = false;
  // GPU work with no launch that starts before this is left out, since it was launched earlier.
  Nanos earlier_work_end = 0;

  bool holds(const Timeline& timeline, EventId event) const {
    if (timeline.has_flag(event, kProfilerMark | kUntimed)) return false;
    if (!by_launch || !is_gpu_work(timeline.kind(event)))
      return span.contains(timeline.start(event));
    const EventId launch = timeline.parent(event);
    if (launch != kNoEvent) return span.contains(timeline.start(launch));
    return timeline.start(event) >= earlier_work_end && span.contains(timeline.start(event));
  }
  bool operator==(const TimeWindow&) const = default;
};

}  // namespace warpsight

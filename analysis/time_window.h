#pragma once

#include "storage/model/timeline.h"

namespace warpsight {

// Picks the events that start in a span of time. They stay whole.
struct TimeWindow {
  Interval span;
  // GPU work goes by when it was launched, as it does for a step.
  bool by_launch = false;

  bool holds(const Timeline& timeline, EventId event) const {
    if (timeline.has_flag(event, kProfilerMark | kUntimed)) return false;
    const bool follows_launch =
        by_launch && timeline.parent(event) != kNoEvent && is_gpu_work(timeline.kind(event));
    return span.contains(timeline.start(follows_launch ? timeline.parent(event) : event));
  }
  bool operator==(const TimeWindow&) const = default;
};

}  // namespace warpsight

#pragma once

#include <memory>

#include "storage/model/timeline.h"

namespace warpsight {

class Launchers;

// Picks the events that start in a span of time. They stay whole.
struct TimeWindow {
  Interval span;
  // GPU work goes by when it was launched, as it does for a step.
  bool by_launch = false;
  // GPU work with no launch that starts before this is left out, since it was launched earlier.
  Nanos earlier_work_end = 0;
  // Set by window_on_gpu().
  std::shared_ptr<Launchers> launchers;

  bool holds(const Timeline& timeline, EventId event) const {
    if (timeline.has_flag(event, kProfilerMark | kUntimed)) return false;
    if (launchers) return holds_on_gpu(timeline, event);
    if (!by_launch || !is_gpu_work(timeline.kind(event)))
      return span.contains(timeline.start(event));
    const EventId launch = timeline.parent(event);
    if (launch != kNoEvent) return span.contains(timeline.start(launch));
    return timeline.start(event) >= earlier_work_end && span.contains(timeline.start(event));
  }
  // Whether GPU work adds to the time of the op that launched it.
  bool credits(const Timeline& timeline, EventId work) const {
    return !launchers || holds(timeline, work);
  }
  bool holds_on_gpu(const Timeline& timeline, EventId event) const;
  bool operator==(const TimeWindow&) const = default;
};

// Picks the GPU work that runs during `span`, and the calls, ops, ranges and frames that launched
// it, whenever they ran. Their GPU time is that of this work alone. The window is for one timeline.
TimeWindow window_on_gpu(Interval span);
// Whether GPU work runs during `span` while no op starts, so that only window_on_gpu() finds ops.
bool has_gpu_work_alone(const Timeline& timeline, Interval span);

// Of some events of one track, those that start in `span`. Logarithmic.
IdRange<EventId> starting_in(const Timeline& timeline, IdRange<EventId> events, Interval span);

}  // namespace warpsight

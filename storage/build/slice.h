#pragma once

#include <functional>

#include "storage/model/run.h"

namespace warpsight {

struct SpilledTimeline;

// A copy of a run that has a timeline, with only the events that `keep` accepts, the samples inside
// `window` and the allocations that are alive in it. What is kept stays whole, and its time on the
// source's clock is unchanged. It begins with its first event, or at `latest_begin` if that is
// earlier.
Run slice_run(const Run& run, Interval window, const std::function<bool(EventId)>& keep,
              Nanos latest_begin = kMaxTime);

// Cuts a timeline in place, as slice_run() would to the events that start in the window.
void slice_timeline(SpilledTimeline& timeline, Interval window);

}  // namespace warpsight

#pragma once

#include <functional>

#include "storage/model/run.h"

namespace warpsight {

struct SpilledTimeline;

// A copy of a run that has a timeline, with only the events that `keep` accepts and the counter
// samples inside `window`. Kept events stay whole, and their time on the source's clock is
// unchanged.
Run slice_run(const Run& run, Interval window, const std::function<bool(EventId)>& keep);

// The same in place, for the events that start in the window.
void slice_timeline(SpilledTimeline& timeline, Interval window);

}  // namespace warpsight

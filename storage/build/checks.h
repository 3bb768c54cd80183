#pragma once

#include "storage/model/diagnostics.h"
#include "storage/model/timeline.h"

namespace warpsight {

// Reports GPU work whose duration cannot be right. The duration is kept as the source gave it.
template <class AnyTimeline>
void check_durations(const AnyTimeline& timeline, Diagnostics& diagnostics);

}  // namespace warpsight

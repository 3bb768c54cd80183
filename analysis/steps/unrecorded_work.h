#pragma once

#include "analysis/host/host_activity.h"
#include "analysis/index/gpu_activity.h"

namespace warpsight {

// A recording that begins while the GPU is behind the host lacks the work that was launched before
// it. That shows as a long wait at its head: for work that was launched, or in a blocking call.
// Gives that wait, or an empty interval.
Interval unrecorded_work(const Timeline& timeline, const HostActivity& host,
                         const StreamTracks& streams);

}  // namespace warpsight

#pragma once

#include <functional>
#include <map>
#include <string_view>
#include <vector>

#include "analysis/index/walks.h"
#include "analysis/names/communication.h"
#include "storage/model/timeline.h"

namespace warpsight {

// For each symbol, whether it is a kernel that communicates.
BySymbol<bool> collective_symbols(const Timeline& timeline);

// When GPU work was launched, or when it started if the trace lacks its launch.
Nanos launch_time(const Timeline& timeline, EventId work);
std::optional<ProcessId> launching_process(const Timeline& timeline, EventId work);

// The time that two intervals share.
Nanos overlap(Interval a, Interval b);

// The processes that have GPU work.
std::vector<ProcessId> gpus_of(const Timeline& timeline);

using StreamTracks = std::vector<const Track*>;
std::map<ProcessId, StreamTracks> streams_by_gpu(const Timeline& timeline);

// How long any of some streams runs work. Unlike Coverage, it takes no memory for each event.
Nanos busy_total(const Timeline& timeline, const StreamTracks& streams);

}  // namespace warpsight

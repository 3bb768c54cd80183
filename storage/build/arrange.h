#pragma once

#include "base/progress.h"
#include "storage/build/linking.h"
#include "storage/model/spilled_timeline.h"

namespace warpsight {

// Makes the tracks and puts the events in their final order. Returns each event's new id.
// Linear for events that come in a few sorted runs, as profilers write them; n log n at worst.
Column<EventId, EventId> arrange_in_tracks(Timeline& timeline, Column<EventId, ThreadId> thread_of,
                                           Progress& progress);
// Gives a spilled timeline that order, by an external sort. `correlations` must be in the order of
// their events, and are given the new ids.
void arrange_in_tracks(SpilledTimeline& timeline, SpilledColumn<EventId, ThreadId> thread_of,
                       SpilledList<Correlation>& correlations, Progress& progress);

// Gives each host event, and each GPU-side range, the innermost event around it as its parent.
// Of two events that cross, neither is the parent of the other.
template <class AnyTimeline>
void nest_events(AnyTimeline& timeline);

}  // namespace warpsight

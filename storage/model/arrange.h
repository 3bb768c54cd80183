#pragma once

#include "storage/model/progress.h"
#include "storage/model/timeline.h"

namespace warpsight {

// Makes the tracks and puts the events in their final order. Returns each event's new id.
// Linear for events that come in a few sorted runs, as profilers write them; n log n at worst.
Column<EventId, EventId> arrange_in_tracks(Timeline& timeline, Column<EventId, ThreadId> thread_of,
                                           Progress& progress);

// Gives each host event, and each GPU-side range, the innermost event around it as its parent.
// Of two events that cross, neither is the parent of the other.
void nest_events(Timeline& timeline);

}  // namespace warpsight

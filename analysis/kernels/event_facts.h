#pragma once

#include <string>
#include <vector>

#include "storage/model/run.h"

namespace warpsight {

// What there is to say about one event.
struct EventFacts {
  std::vector<Attribute> main;       // Its times, and the launch details that people look for.
  std::vector<Attribute> arguments;  // All the source's other arguments.
  std::vector<EventId> callers;      // Outermost first. For GPU work, down to its launch.
};

// The start is counted from `zero`.
EventFacts facts_of(const Timeline& timeline, EventId event, Nanos zero = 0);
// From the end of the call that launched GPU work to its start. Unknown if the trace lacks the
// call.
MaybeNanos wait_after_launch(const Timeline& timeline, EventId work);

}  // namespace warpsight

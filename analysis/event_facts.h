#pragma once

#include <span>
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

EventFacts facts_of(const Timeline& timeline, EventId event);
// From the end of the call that launched GPU work to its start. Unknown if the trace lacks the
// call.
MaybeNanos wait_after_launch(const Timeline& timeline, EventId work);

// How the durations of some events are spread.
struct Histogram {
  Nanos shortest = 0;
  Nanos longest = 0;
  std::vector<std::size_t> counts;

  // Bins are equal on a logarithmic scale, since a few slow calls would crowd the rest into one.
  std::size_t bin_of(Nanos duration) const;
  // From 0 at the shortest to 1 at the longest, on that scale.
  double position_of(Nanos duration) const;
  // Roughly the duration at which a bin begins.
  Nanos edge(std::size_t bin) const;
};

Histogram duration_histogram(const Timeline& timeline, std::span<const EventId> events,
                             std::size_t bins);

}  // namespace warpsight

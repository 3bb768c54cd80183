#pragma once

#include <cstdint>
#include <vector>

#include "storage/model/diagnostics.h"
#include "storage/model/timeline.h"

namespace warpsight {

struct Correlation {
  std::uint32_t id = 0;
  std::uint32_t scope = 0;
  EventId event{};
};

// An arrow as Chrome traces give it: each end is a moment on a thread.
struct FlowRecord {
  struct End {
    ThreadId thread{};
    Nanos time = 0;
  };

  End from;
  End to;
  bool to_next_event = false;  // Points at the next event to start, not the one around `to`.
  SymbolId symbol{};
};

// A dependency between two events that have no ids yet.
struct DependencyRecord {
  // An event as it was given to the builder.
  struct End {
    ThreadId thread{};
    SymbolId symbol{};  // Only its name counts.
    Nanos start = 0;
    Nanos duration = 0;  // Tells apart events of one name that start together.
  };

  End from;
  End to;
  DependencyKind kind = DependencyKind::Sync;
  bool is_inferred = false;
};

// Makes each piece of GPU work a child of the API call with its correlation id, and reports those
// of both that have no partner.
template <class AnyTimeline, class Correlations>
void link_launches(AnyTimeline& timeline, Correlations correlations, Diagnostics& diagnostics);

// Finds the events at the ends of each arrow and each dependency, and the op or range that each
// allocation was made in. An arrow or a dependency that lacks an event is left out. Such a
// dependency is reported if the timeline `is_whole`.
template <class AnyTimeline, class Flows, class Dependencies>
void link_lists(AnyTimeline& timeline, const Flows& flows, const Dependencies& dependencies,
                bool is_whole, Diagnostics& diagnostics);

// The part of that for allocations that were added afterwards.
void link_allocations(Timeline& timeline);

}  // namespace warpsight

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

// Makes each piece of GPU work a child of the API call with its correlation id, and reports those
// of both that have no partner.
template <class AnyTimeline, class Correlations>
void link_launches(AnyTimeline& timeline, Correlations correlations, Diagnostics& diagnostics);

// Finds the events at the ends of each arrow. An arrow with nothing at one end is left out.
template <class AnyTimeline, class Flows>
void link_flows(AnyTimeline& timeline, const Flows& flows);

}  // namespace warpsight

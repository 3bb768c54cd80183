#pragma once

#include "storage/build/run_builder.h"

// What the builders do about times, in a Timeline or a SpilledTimeline.
namespace warpsight {

// Appends the event's start, duration and flags. `lists` has its symbol.
template <class AnyEvents>
void append_times(AnyEvents& events, const EventRecord& event, const TimelineLists& lists,
                  Diagnostics& diagnostics) {
  const bool is_timed = has_possible_time(event);
  events.start.push_back(is_timed ? event.start : 0);
  events.duration.push_back(is_timed && (event.flags & kUnclosed) == 0 ? event.duration : 0);
  events.flags.push_back(
      is_timed ? event.flags : static_cast<std::uint8_t>((event.flags & ~kUnclosed) | kUntimed));
  if (is_timed) return;
  diagnostics.add(DiagnosticCode::SuspectDuration,
                  "Events have a negative or impossible time; they count as calls only",
                  lists.strings[lists.symbols[index_of(event.symbol)].name]);
}

// Whether a counter's sample can be kept. One that cannot is reported.
bool has_possible_time(Counter::Sample sample, std::string_view counter, Diagnostics& diagnostics);

// Finds the origin, counts all times from it, and ends the events that were left open.
// `extent` is that of the events that were left out.
template <class AnyTimeline>
void settle_times(AnyTimeline& timeline, Extent extent, Diagnostics& diagnostics);

}  // namespace warpsight

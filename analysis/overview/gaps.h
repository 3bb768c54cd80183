#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "analysis/overview/host_activity.h"

namespace warpsight {

enum class GapCause : std::uint8_t {
  DataLoading,
  Synchronising,
  PageableCopy,
  WarmUp,
  Profiler,
  Launching,  // The host's, with no other cause, and short.
  HostWork,   // The same, but too long to be the cost of a launch.
  Queued,     // The next work had been launched already.
  Unknown,    // The trace lacks the next work's launch.
};
inline constexpr std::size_t kGapCauseCount = 9;

std::string_view cause_code(GapCause cause);   // "data_loading"
std::string_view cause_title(GapCause cause);  // "Data loading"

// A time in which a GPU ran nothing.
struct Gap {
  Interval span;
  Nanos explained = 0;         // The part of the span that the cause accounts for.
  EventId next = kNoEvent;     // The work that ended it.
  EventId culprit = kNoEvent;  // The host event that shows the cause, if there is one.
  GapCause cause = GapCause::Unknown;
};

// The gap that `next` ended, with its cause.
Gap explain_gap(const Timeline& timeline, const HostActivity& host, Interval span, EventId next);

// All gaps between the first and the last of one GPU's `work`, in time order.
std::vector<Gap> gaps_between(const Timeline& timeline, const HostActivity& host,
                              const std::vector<EventId>& work);

// Null if the GPU was busy then, or outside its span.
const Gap* gap_at(std::span<const Gap> gaps, Nanos time);
// Longest first.
std::vector<Gap> largest_gaps(std::span<const Gap> gaps, std::size_t count);

// The event that best says what the host did during a gap, or kNoEvent.
EventId host_work_behind(const Timeline& timeline, const Gap& gap);
// "The GPU was idle for 1.20 ms while the host loaded data in ..."
std::string describe(const Timeline& timeline, const Gap& gap);
// The short name of an event.
std::string event_label(const Timeline& timeline, EventId event);

}  // namespace warpsight

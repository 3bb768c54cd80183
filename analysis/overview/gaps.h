#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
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

// All gaps between the first and the last of one GPU's work, in time order. There can be one for
// each kernel, so a gap is kept as the two events around it, and explained when it is asked for.
class Gaps {
 public:
  Gaps() = default;
  // `timeline` must outlive this. `work` is in order of start.
  Gaps(const Timeline& timeline, std::shared_ptr<const HostActivity> host,
       const std::vector<EventId>& work);

  std::size_t size() const { return bounds_.size(); }
  bool empty() const { return bounds_.empty(); }
  Gap operator[](std::size_t index) const { return explain(bounds_[index]); }
  // Empty if the GPU was busy then, or outside its span.
  std::optional<Gap> at_time(Nanos time) const;
  // Longest first.
  std::vector<Gap> largest(std::size_t count) const;

 private:
  struct Bounds {
    EventId before;
    EventId next;
  };

  Interval span_of(Bounds gap) const;
  Gap explain(Bounds gap) const;

  const Timeline* timeline_ = nullptr;
  std::shared_ptr<const HostActivity> host_;
  std::vector<Bounds> bounds_;
};

// The event that best says what the host did during a gap, or kNoEvent.
EventId host_work_behind(const Timeline& timeline, const Gap& gap);
// "The GPU was idle for 1.20 ms while the host loaded data in ..."
std::string describe(const Timeline& timeline, const Gap& gap);
// The short name of an event.
std::string event_label(const Timeline& timeline, EventId event);

}  // namespace warpsight

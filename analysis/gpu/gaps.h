#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "analysis/host/host_activity.h"
#include "analysis/steps/steps.h"

namespace warpsight {

enum class GapCause : std::uint8_t {
  DataLoading,
  Synchronising,
  PageableCopy,
  WarmUp,
  Recompilation,  // Compiling or loading code after the warm-up.
  Allocator,
  GarbageCollection,
  Profiler,
  Launching,    // A short wait for the host, with no other cause.
  HostWork,     // A wait for the host, too long to be the cost of a launch.
  Queued,       // The next work had been launched already.
  EarlierWork,  // The GPU ran work that was launched before the recording began.
  OtherWork,    // The host was waiting, for another GPU or for work that the trace lacks.
  Unknown,      // The trace lacks the next work's launch.
};
inline constexpr std::size_t kGapCauseCount = 14;

std::string_view cause_code(GapCause cause);   // "data_loading"
std::string_view cause_title(GapCause cause);  // "Data loading"

// Work that was launched starts within microseconds of the work before it, unless it waits.
inline constexpr Nanos kLongWait = 100'000;

// A time in which a GPU ran nothing.
struct Gap {
  Interval span;
  Nanos explained = 0;         // The part of the span that the cause accounts for.
  EventId next = kNoEvent;     // The work that ended it, unless it follows the last.
  EventId culprit = kNoEvent;  // The host event that shows the cause, if there is one.
  GapCause cause = GapCause::Unknown;
  std::optional<ThreadId> thread;  // The thread that the GPU waited for.
};

// All gaps between the first and the last of one GPU's work, in time order. There can be one for
// each kernel, so a gap is kept as the two events around it, and explained when it is asked for.
class Gaps {
 public:
  Gaps() = default;
  // `timeline` must outlive this. `work` is in order of start, and not empty.
  Gaps(const Timeline& timeline, std::shared_ptr<const HostActivity> host, const Steps& steps,
       const std::vector<EventId>& work);

  std::size_t size() const { return bounds_.size(); }
  bool empty() const { return bounds_.empty(); }
  Gap operator[](std::size_t index) const {
    return explain(span_of(bounds_[index]), bounds_[index].next);
  }

  // The next three also know the time before the first work and after the last.
  // The gap around a moment, or none if the GPU was busy then.
  std::optional<Gap> at_time(Nanos time) const;
  // Visits the parts of gaps that lie in a window, in time order.
  void visit(Interval window, const std::function<void(const Gap&)>& visitor) const;
  // The `count` longest parts of gaps in the windows, longest first.
  std::vector<Gap> largest(std::size_t count, const std::vector<Interval>& windows) const;

  // One cause of a part of a gap.
  struct Share {
    Nanos time = 0;
    EventId event = kNoEvent;  // The culprit, or else the work that ended the gap.
  };
  // Divides all of a gap among its causes, since the host can do several things in one.
  std::array<Share, kGapCauseCount> divide(const Gap& gap) const;
  // Visits the parts of a gap that divide() gives to `cause`.
  void visit_share(const Gap& gap, GapCause cause,
                   const std::function<void(Interval)>& visitor) const;
  // How long the process that a gap waited for was in blocking calls that ended in `span`.
  Nanos time_blocked(const Gap& gap, Interval span) const;

 private:
  struct Bounds {
    EventId before;
    EventId next;
  };

  Interval span_of(Bounds gap) const;
  Gap explain(Interval span, EventId next) const;
  struct Candidates;
  Candidates candidates_for(const Gap& gap) const;
  bool blame_activity(Gap& gap) const;
  void for_each_span(Interval window, const std::function<void(Interval, EventId)>& visitor) const;

  const Timeline* timeline_ = nullptr;
  std::shared_ptr<const HostActivity> host_;
  std::vector<Bounds> bounds_;
  EventId first_ = kNoEvent;
  EventId last_ = kNoEvent;  // The work that ends last.
  Nanos steady_from_ = 0;    // If warm-up steps lead the run.
  Nanos set_up_until_ = 0;   // Loading or compiling before this is warm-up.
  Interval unrecorded_work_;
};

// The event that best says what the host did during a gap, or kNoEvent.
EventId host_work_behind(const Timeline& timeline, const Gap& gap);
// The time of that event in the gap, if it shows the cause and takes under half of it.
MaybeNanos small_part_of(const Timeline& timeline, const Gap& gap, EventId behind);
// A sentence: "The GPU was idle for 1.20 ms while the host loaded data in ..."
std::string describe(const Timeline& timeline, const Gap& gap);

}  // namespace warpsight

#pragma once

#include <optional>
#include <string>

#include "storage/model/timeline.h"

namespace warpsight {

// A time in which a host thread is in no op or call.
struct HostGap {
  Interval span;
  ThreadId thread{};
  EventId before = kNoEvent;  // The event that ended as it began.
  EventId after = kNoEvent;
  // The innermost range or Python frame that covers most of it. Marks of steps say too little.
  EventId around = kNoEvent;
};

// The gap around a moment, or none if the thread is in an op or a call then. Logarithmic in its
// events.
std::optional<HostGap> host_gap_at(const Timeline& timeline, ThreadId thread, Nanos time);

// The innermost op, range or Python frame of a thread that covers the middle half of `span`, other
// than the mark of a step. kNoEvent if there is none.
EventId host_work_during(const Timeline& timeline, ThreadId thread, Interval span);

// Where a thread was during `span`: "in log_metrics", "between aten::add_ and aten::empty".
std::string whereabouts(const Timeline& timeline, ThreadId thread, Interval span);

// The short name of an event.
std::string event_label(const Timeline& timeline, EventId event);

}  // namespace warpsight

#pragma once

#include "storage/model/timeline.h"

// Searches in the tracks of a Timeline or a SpilledTimeline.
namespace warpsight {

// The first of `ids` for which `is_before` is false, or one past the last.
template <class Id, class Predicate>
std::size_t partition_point(IdRange<Id> ids, const Predicate& is_before) {
  while (ids.size() > 0) {
    const std::size_t middle = ids.first + ids.size() / 2;
    if (is_before(id_at<Id>(middle))) {
      ids.first = middle + 1;
    } else {
      ids.last = middle;
    }
  }
  return ids.first;
}

template <class AnyTimeline>
EventId find_first_from(const AnyTimeline& timeline, const Track& on, Nanos time) {
  const std::size_t found =
      partition_point(on.events, [&](EventId event) { return timeline.start(event) < time; });
  return found == on.events.last ? kNoEvent : id_at<EventId>(found);
}

template <class AnyTimeline>
EventId find_innermost_around(const AnyTimeline& timeline, const Track& on, Interval span) {
  const std::size_t after = partition_point(
      on.events, [&](EventId event) { return timeline.start(event) <= span.begin; });
  if (after == on.events.first) return kNoEvent;
  // Whatever covers the span is the last event to start by then, or one of its ancestors.
  auto event = id_at<EventId>(after - 1);
  while (on.events.contains(event) && timeline.end(event) < span.end)
    event = timeline.parent(event);
  return on.events.contains(event) ? event : kNoEvent;
}

// Whether `event`, which starts no earlier than `open` on the same thread, lies wholly inside it.
// An API call can outlast its op a little, and what starts after that op is outside both.
template <class AnyTimeline>
bool is_inside(const AnyTimeline& timeline, EventId event, EventId open) {
  if (timeline.start(event) >= timeline.end(open) || timeline.end(event) > timeline.end(open))
    return false;
  const EventId outer = timeline.parent(open);
  return outer == kNoEvent || timeline.start(event) < timeline.end(outer);
}

}  // namespace warpsight

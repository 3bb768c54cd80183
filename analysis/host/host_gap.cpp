#include "analysis/host/host_gap.h"

#include <algorithm>

#include "analysis/index/walks.h"
#include "analysis/names/short_name.h"
#include "analysis/names/step_marks.h"

namespace warpsight {
namespace {

const Track* track_of_thread(const Timeline& timeline, ThreadId thread, TrackRole role) {
  for (const Track& track : tracks_with(timeline, role)) {
    if (track.thread == thread) return &track;
  }
  return nullptr;
}

// The last event to start by `time`, or one of its ancestors, that lies directly in `around`.
EventId child_before(const Timeline& timeline, const Track& track, EventId around,
                     std::size_t next) {
  if (next == track.events.first) return kNoEvent;
  auto event = id_at<EventId>(next - 1);
  while (event != kNoEvent && event != around && timeline.parent(event) != around)
    event = timeline.parent(event);
  return event == around ? kNoEvent : event;
}

}  // namespace

std::optional<HostGap> host_gap_at(const Timeline& timeline, ThreadId thread, Nanos time) {
  const Track* track = track_of_thread(timeline, thread, TrackRole::Host);
  if (track == nullptr || time < 0 || time >= timeline.wall) return std::nullopt;
  const EventId around = timeline.innermost_around(*track, {time, time + 1});
  if (around != kNoEvent &&
      (timeline.kind(around) == Kind::Op || timeline.kind(around) == Kind::Api) &&
      !is_step_mark(timeline.name(around)))
    return std::nullopt;
  const Nanos* starts = timeline.events.start.begin();
  const auto next = static_cast<std::size_t>(
      std::upper_bound(starts + track->events.first, starts + track->events.last, time) - starts);
  HostGap gap{around == kNoEvent ? Interval{0, timeline.wall} : timeline.interval(around), thread,
              child_before(timeline, *track, around, next)};
  if (gap.before != kNoEvent) gap.span.begin = std::min(time, timeline.end(gap.before));
  if (next < track->events.last && starts[next] < gap.span.end) {
    gap.after = id_at<EventId>(next);
    gap.span.end = starts[next];
  }
  gap.around = host_work_during(timeline, thread, gap.span);
  return gap;
}

EventId host_work_during(const Timeline& timeline, ThreadId thread, Interval span) {
  const Nanos quarter = span.length() / 4;
  EventId innermost = kNoEvent;
  for (const TrackRole role : {TrackRole::Host, TrackRole::Python}) {
    const Track* track = track_of_thread(timeline, thread, role);
    if (track == nullptr) continue;
    const EventId around =
        timeline.innermost_around(*track, {span.begin + quarter, span.end - quarter});
    if (around == kNoEvent || is_step_mark(timeline.name(around))) continue;
    if (innermost == kNoEvent || timeline.duration(around) < timeline.duration(innermost))
      innermost = around;
  }
  return innermost;
}

std::string whereabouts(const Timeline& timeline, ThreadId thread, Interval span) {
  const EventId around = host_work_during(timeline, thread, span);
  const std::string inside = around == kNoEvent ? "" : "in " + event_label(timeline, around);
  const std::optional<HostGap> gap = host_gap_at(timeline, thread, span.begin + span.length() / 2);
  const bool says_all = around != kNoEvent && timeline.duration(around) / 2 < span.length();
  // Neighbours help only if nothing else ran on the thread for most of the time.
  if (says_all || !gap || gap->span.length() < span.length() / 2)
    return inside.empty() ? "in no one recorded op" : inside;
  const auto is_named = [&](EventId event) {
    return event != kNoEvent && !is_step_mark(timeline.name(event));
  };
  std::string place;
  if (is_named(gap->before) && is_named(gap->after)) {
    place = "between " + event_label(timeline, gap->before) + " and " +
            event_label(timeline, gap->after);
  } else if (is_named(gap->before)) {
    place = "after " + event_label(timeline, gap->before);
  } else if (is_named(gap->after)) {
    place = "before " + event_label(timeline, gap->after);
  }
  if (inside.empty()) return place.empty() ? "in no recorded op" : place;
  return place.empty() ? inside : inside + ", " + place;
}

std::string event_label(const Timeline& timeline, EventId event) {
  return short_name(timeline.name(event), timeline.kind(event));
}

}  // namespace warpsight

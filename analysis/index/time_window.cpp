#include "analysis/index/time_window.h"

#include <algorithm>
#include <mutex>
#include <vector>

namespace warpsight {
namespace {

bool runs_during(const Timeline& timeline, EventId event, Interval span) {
  return timeline.start(event) < span.end &&
         (timeline.end(event) > span.begin || timeline.start(event) >= span.begin);
}

}  // namespace

// The host events around some launches. They are found by the first thread that asks, so that
// making a window takes no time.
class Launchers {
 public:
  std::once_flag found;
  std::vector<bool> by_event;
};

bool TimeWindow::holds_on_gpu(const Timeline& timeline, EventId event) const {
  if (is_gpu_work(timeline.kind(event))) return runs_during(timeline, event, span);
  std::vector<bool>& marked = launchers->by_event;
  std::call_once(launchers->found, [&] {
    marked.resize(timeline.size());
    const auto mark_from = [&](EventId call) {
      for (; call != kNoEvent && !marked[index_of(call)]; call = timeline.parent(call))
        marked[index_of(call)] = true;
    };
    std::vector<const Track*> frames(timeline.threads.size());
    for (const Track& track : timeline.tracks) {  // Streams come after Python's tracks.
      if (track.role == TrackRole::Python) frames[index_of(track.thread)] = &track;
      if (track.role != TrackRole::Stream) continue;
      for (const EventId work : track.events) {
        const EventId launch = timeline.parent(work);
        if (launch == kNoEvent || !runs_during(timeline, work, span)) continue;
        mark_from(launch);
        if (const Track* python =
                frames[index_of(timeline.track(timeline.track_of(launch)).thread)])
          mark_from(timeline.innermost_around(*python, timeline.interval(launch)));
      }
    }
  });
  return marked[index_of(event)];
}

TimeWindow window_on_gpu(Interval span) {
  return {.span = span, .launchers = std::make_shared<Launchers>()};
}

bool has_gpu_work_alone(const Timeline& timeline, Interval span) {
  bool has_work = false;
  for (const Track& track : timeline.tracks) {
    const IdRange<EventId> events = starting_in(timeline, track.events, span);
    if (track.role == TrackRole::Stream) {
      has_work |=
          events.size() > 0 || (events.first > track.events.first &&
                                runs_during(timeline, id_at<EventId>(events.first - 1), span));
    }
    if (track.role != TrackRole::Host) continue;
    for (const EventId event : events) {
      if (owns_work(timeline.kind(event))) return false;
    }
  }
  return has_work;
}

IdRange<EventId> starting_in(const Timeline& timeline, IdRange<EventId> events, Interval span) {
  const Nanos* starts = timeline.events.start.begin();
  const auto first_from = [&](Nanos time) {
    return static_cast<std::size_t>(
        std::lower_bound(starts + events.first, starts + events.last, time) - starts);
  };
  return {first_from(span.begin), first_from(span.end)};
}

}  // namespace warpsight

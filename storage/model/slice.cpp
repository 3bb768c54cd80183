#include "storage/model/slice.h"

#include <algorithm>

namespace warpsight {
namespace {

// Counts times from the first event again.
void reset_origin(Timeline& timeline) {
  Nanos first = kMaxTime;
  Nanos last = 0;
  for (const EventId event : timeline.all_events()) {
    first = std::min(first, timeline.start(event));
    last = std::max(last, timeline.end(event));
  }
  if (timeline.size() == 0) first = 0;
  for (Nanos& start : timeline.events.start) start -= first;
  for (Counter& counter : timeline.counters) {
    for (Counter::Sample& sample : counter.samples) sample.time -= first;
  }
  timeline.origin += first;
  timeline.wall = last - first;
}

}  // namespace

Run slice_run(const Run& run, Interval window, const std::function<bool(EventId)>& keep) {
  const Timeline& whole = *run.timeline;
  // All but the events, their tracks and flows, since a copy of those could take gigabytes.
  Run sliced{run.label,        run.source,  run.format,  run.rank,     std::nullopt,   run.summary,
             run.measurements, run.metrics, run.devices, run.metadata, run.diagnostics};
  Timeline& part =
      sliced.timeline.emplace(Timeline{whole.origin, whole.clock_base, whole.wall, whole.strings,
                                       whole.args, whole.symbols, whole.processes, whole.threads});
  part.counters = whole.counters;

  Column<EventId, EventId> moved_to(whole.size(), kNoEvent);
  for (const Track& track : whole.tracks) {
    const std::size_t first = part.size();
    for (const EventId event : track.events) {
      if (whole.has_flag(event, kProfilerMark | kUntimed) || !keep(event)) continue;
      moved_to[event] = id_at<EventId>(part.size());
      part.events.start.push_back(whole.start(event));
      part.events.duration.push_back(whole.duration(event));
      part.events.symbol.push_back(whole.events.symbol[event]);
      part.events.args.push_back(whole.events.args[event]);
      part.events.flags.push_back(whole.events.flags[event]);
      part.events.parent.push_back(whole.parent(event) == kNoEvent ? kNoEvent
                                                                   : moved_to[whole.parent(event)]);
    }
    if (part.size() > first)
      part.tracks.push_back({track.thread, track.role, {first, part.size()}});
  }
  for (const Flow& flow : whole.flows) {
    if (moved_to[flow.from] != kNoEvent && moved_to[flow.to] != kNoEvent) {
      part.flows.push_back({moved_to[flow.from], moved_to[flow.to], flow.name});
    }
  }
  for (Counter& counter : part.counters) {
    std::erase_if(counter.samples,
                  [&](const Counter::Sample& sample) { return !window.contains(sample.time); });
  }
  reset_origin(part);
  return sliced;
}

}  // namespace warpsight

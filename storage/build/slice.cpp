#include "storage/build/slice.h"

#include <algorithm>

#include "storage/build/any_timeline.h"

namespace warpsight {
namespace {

// Counts times from the first event again.
template <class AnyTimeline>
void reset_origin(AnyTimeline& timeline) {
  Nanos first = kMaxTime;
  Nanos last = 0;
  for (const EventId event : timeline.all_events()) {
    first = std::min(first, timeline.start(event));
    last = std::max(last, timeline.end(event));
  }
  if (timeline.size() == 0) first = 0;
  for (const EventId event : timeline.all_events())
    timeline.events.start[event] = timeline.start(event) - first;
  for (auto& counter : timeline.counters) shift_samples(counter, first);
  timeline.origin += first;
  timeline.wall = last - first;
}

// With their tracks and flows.
template <class AnyTimeline, class Keep>
void copy_events(const AnyTimeline& whole, AnyTimeline& part, const Keep& keep) {
  auto moved_to = new_column<EventId, EventId>(whole, whole.size(), kNoEvent);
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
      part.events.parent.push_back(whole.parent(event) == kNoEvent
                                       ? kNoEvent
                                       : std::as_const(moved_to)[whole.parent(event)]);
    }
    if (part.size() > first)
      part.tracks.push_back({track.thread, track.role, {first, part.size()}});
  }
  for (const Flow& flow : whole.flows) {
    if (moved_to[flow.from] != kNoEvent && moved_to[flow.to] != kNoEvent) {
      part.flows.push_back({moved_to[flow.from], moved_to[flow.to], flow.name});
    }
  }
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

  copy_events(whole, part, keep);
  for (Counter& counter : part.counters) {
    std::erase_if(counter.samples,
                  [&](const Counter::Sample& sample) { return !window.contains(sample.time); });
  }
  reset_origin(part);
  return sliced;
}

void slice_timeline(SpilledTimeline& timeline, Interval window) {
  SpilledTimeline part(timeline.scratch());
  copy_events(timeline, part,
              [&](EventId event) { return window.contains(timeline.start(event)); });
  timeline.events = std::move(part.events);
  timeline.tracks = std::move(part.tracks);
  timeline.flows = std::move(part.flows);
  for (SpilledCounter& counter : timeline.counters) {
    std::size_t kept = 0;
    for (const Counter::Sample sample : counter.samples) {
      if (window.contains(sample.time)) counter.samples[kept++] = sample;
    }
    counter.samples.shorten_to(kept);
  }
  reset_origin(timeline);
}

}  // namespace warpsight

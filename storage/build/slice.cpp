#include "storage/build/slice.h"

#include <algorithm>

#include "storage/build/any_timeline.h"
#include "storage/model/memory_snapshot.h"

namespace warpsight {
namespace {

template <class AnyTimeline>
void move_origin(AnyTimeline& timeline, Interval extent) {
  for (const EventId event : timeline.all_events())
    timeline.events.start[event] = timeline.start(event) - extent.begin;
  shift_lists(timeline, extent.begin);
  timeline.origin += extent.begin;
  timeline.wall = extent.length();
}

// Counts times from the first event again.
template <class AnyTimeline>
void reset_origin(AnyTimeline& timeline, Nanos latest_begin = kMaxTime) {
  Nanos first = latest_begin;
  Nanos last = 0;
  for (const EventId event : timeline.all_events()) {
    first = std::min(first, timeline.start(event));
    last = std::max(last, timeline.end(event));
  }
  if (timeline.size() == 0) {
    const auto& samples = timeline.samples;
    first = samples.empty() ? 0 : samples[0].time;
    last = samples.empty() ? 0 : samples[samples.size() - 1].time;
  }
  move_origin(timeline, {first, last});
}

// Copies the events to keep, with their tracks. Returns each event's new id, or kNoEvent.
template <class AnyTimeline, class Keep>
auto copy_events(const AnyTimeline& whole, AnyTimeline& part, const Keep& keep) {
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
  return moved_to;
}

// Copies all of a slice that grows with the length of a run, but its counters.
template <class AnyTimeline, class Keep>
void copy_window(const AnyTimeline& whole, AnyTimeline& part, Interval window, const Keep& keep) {
  const auto moved_to = copy_events(whole, part, keep);
  for (const StackSample& sample : whole.samples) {
    if (window.contains(sample.time)) part.samples.push_back(sample);
  }
  for (Allocation allocation : whole.allocations) {
    if (allocation.op != kNoEvent) allocation.op = moved_to[allocation.op];
    if (allocation.is_alive_in(window)) part.allocations.push_back(allocation);
  }
  for (Dependency dependency : whole.dependencies) {
    dependency.from = moved_to[dependency.from];
    dependency.to = moved_to[dependency.to];
    if (dependency.from != kNoEvent && dependency.to != kNoEvent)
      part.dependencies.push_back(dependency);
  }
  for (const Flow& flow : whole.flows) {
    if (moved_to[flow.from] != kNoEvent && moved_to[flow.to] != kNoEvent) {
      part.flows.push_back({moved_to[flow.from], moved_to[flow.to], flow.name});
    }
  }
}

}  // namespace

Run slice_run(const Run& run, Interval window, const std::function<bool(EventId)>& keep,
              Nanos latest_begin) {
  const Timeline& whole = *run.timeline;
  // All but the events, their tracks and flows, since a copy of those could take gigabytes.
  Run sliced{run.label, run.source,       run.format,  run.rank,    std::nullopt, run.summary,
             nullptr,   run.measurements, run.metrics, run.devices, run.metadata, run.diagnostics};
  Timeline& part = sliced.timeline.emplace();
  static_cast<TimelineLists&>(part) = whole;
  part.counters = whole.counters;

  copy_window(whole, part, window, keep);
  for (Counter& counter : part.counters) {
    std::erase_if(counter.samples,
                  [&](const Counter::Sample& sample) { return !window.contains(sample.time); });
  }
  // The few events of a memory snapshot say nothing of its extent.
  run.format == kSnapshotFormat ? move_origin(part, window) : reset_origin(part, latest_begin);
  return sliced;
}

void slice_timeline(SpilledTimeline& timeline, Interval window) {
  SpilledTimeline part(timeline.scratch());
  copy_window(timeline, part, window,
              [&](EventId event) { return window.contains(timeline.start(event)); });
  timeline.events = std::move(part.events);
  timeline.tracks = std::move(part.tracks);
  timeline.flows = std::move(part.flows);
  timeline.samples = std::move(part.samples);
  timeline.allocations = std::move(part.allocations);
  timeline.dependencies = std::move(part.dependencies);
  for (SpilledCounter& counter : timeline.counters) {
    update_list(counter.samples,
                [&](const Counter::Sample& sample) { return window.contains(sample.time); });
  }
  reset_origin(timeline);
}

}  // namespace warpsight

#include "analysis/overview/time_split.h"

#include "storage/model/merge_runs.h"

namespace warpsight {

std::vector<EventId> work_of(const Timeline& timeline, const StreamTracks& streams) {
  std::vector<EventId> work;
  for (const Track* stream : streams) {
    for (const EventId event : stream->events) {
      if (!timeline.has_flag(event, kUntimed)) work.push_back(event);
    }
  }
  sort_by_merging_runs(work.begin(), work.end(),
                       [&](EventId a, EventId b) { return timeline.start(a) < timeline.start(b); });
  return work;
}

GpuLayers::GpuLayers(const Timeline& timeline, const std::vector<EventId>& work) {
  const std::vector<bool> collective = collective_symbols(timeline);
  for (const EventId event : work) {
    const Interval interval = timeline.interval(event);
    busy_.append(interval);
    if (timeline.kind(event) != Kind::Kernel) continue;
    kernels_.append(interval);
    (collective[index_of(timeline.events.symbol[event])] ? communication_ : compute_)
        .append(interval);
  }
}

TimeSplit GpuLayers::split(Interval window) const {
  const Nanos compute = compute_.within(window);
  const Nanos kernels = kernels_.within(window);
  const Nanos busy = busy_.within(window);
  return {compute, kernels - compute, busy - kernels, window.length() - busy};
}

}  // namespace warpsight

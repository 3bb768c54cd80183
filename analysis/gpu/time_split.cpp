#include "analysis/gpu/time_split.h"

#include "analysis/index/walks.h"
#include "base/merge_runs.h"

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
  const BySymbol<bool> collective = collective_symbols(timeline);
  const auto cover = [&](const auto& counts) {
    std::vector<EventId> events;
    events.reserve(work.size());
    std::ranges::copy_if(work, std::back_inserter(events), counts);
    return Coverage(timeline, std::move(events));
  };
  const auto is_kernel = [&](EventId event) { return timeline.kind(event) == Kind::Kernel; };
  const auto communicates = [&](EventId event) { return collective[event]; };
  busy_ = Coverage(timeline, work);
  kernels_ = cover(is_kernel);
  communication_ = cover(communicates);
  compute_ = cover([&](EventId event) { return is_kernel(event) && !communicates(event); });
}

TimeSplit GpuLayers::split(Interval window) const {
  const Nanos compute = compute_.within(window);
  const Nanos kernels = kernels_.within(window);
  const Nanos busy = busy_.within(window);
  return {compute, kernels - compute, busy - kernels, window.length() - busy};
}

}  // namespace warpsight

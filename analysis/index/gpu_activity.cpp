#include "analysis/index/gpu_activity.h"

#include <algorithm>

#include "analysis/index/walks.h"

namespace warpsight {
namespace {

// Merges the streams, each of which is in time order.
template <class Visit>
void in_time_order(const Timeline& timeline, const StreamTracks& streams, const Visit& visit) {
  const auto next_start = [&](const IdRange<EventId>& rest) {
    return timeline.start(*rest.begin());
  };
  std::vector<IdRange<EventId>> heap;
  for (const Track* stream : streams) {
    if (stream->events.size() > 0) heap.push_back(stream->events);
  }
  std::ranges::make_heap(heap, std::greater(), next_start);
  while (!heap.empty()) {
    std::ranges::pop_heap(heap, std::greater(), next_start);
    IdRange<EventId>& rest = heap.back();
    const Nanos until = heap.size() > 1 ? next_start(heap.front()) : INT64_MAX;
    for (; rest.size() > 0 && next_start(rest) <= until; ++rest.first) visit(*rest.begin());
    if (rest.size() == 0) {
      heap.pop_back();
    } else {
      std::ranges::push_heap(heap, std::greater(), next_start);
    }
  }
}

}  // namespace

BySymbol<bool> collective_symbols(const Timeline& timeline) {
  return {timeline, [](std::string_view name, Kind kind) {
            return kind == Kind::Kernel && is_collective(name);
          }};
}

Nanos launch_time(const Timeline& timeline, EventId work) {
  const EventId launch = timeline.parent(work);
  return timeline.start(launch == kNoEvent ? work : launch);
}

std::optional<ProcessId> launching_process(const Timeline& timeline, EventId work) {
  const EventId launch = timeline.parent(work);
  if (launch == kNoEvent) return std::nullopt;
  return timeline.thread(timeline.track(timeline.track_of(launch))).process;
}

Nanos overlap(Interval a, Interval b) {
  return std::max<Nanos>(0, std::min(a.end, b.end) - std::max(a.begin, b.begin));
}

std::vector<ProcessId> gpus_of(const Timeline& timeline) {
  std::vector<ProcessId> gpus;
  for (const Track& track : tracks_with(timeline, TrackRole::Stream))
    gpus.push_back(timeline.thread(track).process);
  std::ranges::sort(gpus);
  gpus.erase(std::unique(gpus.begin(), gpus.end()), gpus.end());
  return gpus;
}

std::map<ProcessId, StreamTracks> streams_by_gpu(const Timeline& timeline) {
  std::map<ProcessId, StreamTracks> streams;
  for (const Track& track : tracks_with(timeline, TrackRole::Stream))
    streams[timeline.thread(track).process].push_back(&track);
  return streams;
}

Nanos busy_total(const Timeline& timeline, const StreamTracks& streams) {
  Nanos total = 0;
  Nanos covered = INT64_MIN;
  in_time_order(timeline, streams, [&](EventId event) {
    if (timeline.end(event) <= covered) return;
    total += timeline.end(event) - std::max(covered, timeline.start(event));
    covered = timeline.end(event);
  });
  return total;
}

}  // namespace warpsight

#include "storage/export/slice_lanes.h"

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <limits>
#include <queue>
#include <set>

namespace warpsight {
namespace {

constexpr Nanos kNever = std::numeric_limits<Nanos>::max();

struct Slice {
  Nanos start = 0;
  // Where a reader may take it to end. The two differ only beyond kExactInDouble.
  Nanos earliest_end = 0;
  Nanos latest_end = 0;
  EventId event{};
  TrackRole role{};
};

Slice slice_of(const Timeline& timeline, EventId event, TrackRole role, Nanos origin) {
  const Nanos start = timeline.start(event);
  if (timeline.has_flag(event, kUnclosed)) return {start, kNever, kNever, event, role};
  const Nanos end = timeline.end(event);
  const Nanos largest = std::max(std::abs(origin + start), std::abs(origin + end));
  const Nanos error = largest / kExactInDouble * 4;
  return {start, end - error, end + error, event, role};
}

std::vector<Slice> slices_of(const Timeline& timeline, const std::vector<const Track*>& tracks,
                             Nanos origin) {
  std::vector<Slice> slices;
  for (const Track* track : tracks) {
    const auto earlier = std::ssize(slices);
    for (const EventId event : track->events) {
      if (!timeline.has_flag(event, kInstant | kAsync | kUntimed))
        slices.push_back(slice_of(timeline, event, track->role, origin));
    }
    std::ranges::inplace_merge(
        slices, slices.begin() + earlier, [](const Slice& a, const Slice& b) {
          return a.start != b.start ? a.start < b.start : a.latest_end > b.latest_end;
        });
  }
  return slices;
}

// Of two slices that cross, that of the later role gives way, or else the later one.
std::vector<Slice> those_that_give_way(const std::vector<Slice>& slices) {
  constexpr std::ptrdiff_t kMostDisplaced = 256;  // Keeps this linear for any input.
  std::vector<Slice> displaced;
  std::vector<Slice> open;
  for (const Slice& slice : slices) {
    while (!open.empty() && open.back().latest_end <= slice.start) open.pop_back();
    auto crossed = open.end();
    const auto crosses_next = [&] {
      return crossed != open.begin() && (crossed - 1)->earliest_end < slice.latest_end;
    };
    while (crosses_next() && (crossed - 1)->role > slice.role &&
           open.end() - crossed < kMostDisplaced)
      --crossed;
    if (crosses_next()) {
      displaced.push_back(slice);
      continue;
    }
    displaced.insert(displaced.end(), crossed, open.end());
    open.erase(crossed, open.end());
    open.push_back(slice);
  }
  std::ranges::stable_sort(displaced, {}, &Slice::start);
  return displaced;
}

// Each takes the lowest further lane that is free.
void spread(const std::vector<Slice>& slices, std::vector<std::uint32_t>& lanes) {
  using EndAndLane = std::pair<Nanos, std::uint32_t>;
  std::priority_queue<EndAndLane, std::vector<EndAndLane>, std::greater<>> busy;
  std::set<std::uint32_t> idle;
  for (const Slice& slice : slices) {
    for (; !busy.empty() && busy.top().first <= slice.start; busy.pop())
      idle.insert(busy.top().second);
    const std::uint32_t lane = idle.empty() ? static_cast<std::uint32_t>(busy.size() + 1)
                                            : idle.extract(idle.begin()).value();
    busy.emplace(slice.latest_end, lane);
    lanes[index_of(slice.event)] = lane;
  }
}

}  // namespace

std::vector<std::uint32_t> slice_lanes(const Timeline& timeline, Nanos origin) {
  std::vector<std::vector<const Track*>> tracks_of(timeline.threads.size());
  for (const Track& track : timeline.tracks) tracks_of[index_of(track.thread)].push_back(&track);
  std::vector<std::uint32_t> lanes(timeline.size());
  for (const std::vector<const Track*>& tracks : tracks_of)
    spread(those_that_give_way(slices_of(timeline, tracks, origin)), lanes);
  return lanes;
}

}  // namespace warpsight

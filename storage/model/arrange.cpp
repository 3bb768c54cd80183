#include "storage/model/arrange.h"

#include <algorithm>
#include <array>
#include <functional>
#include <numeric>

#include "storage/model/merge_runs.h"
#include "storage/model/parallel.h"

namespace warpsight {
namespace {

constexpr std::size_t kRoleCount = index_of(TrackRole::GpuSync) + 1;

TrackRole role_of(Kind kind, std::uint8_t flags, bool threadless) {
  if ((flags & kProfilerMark) != 0) return TrackRole::Profiler;
  if (is_gpu_work(kind)) return TrackRole::Stream;
  if ((flags & kAsync) != 0) return TrackRole::Async;
  if ((flags & kInstant) != 0) return TrackRole::Instants;
  switch (kind) {
    case Kind::GpuRange:
      return TrackRole::GpuRanges;
    case Kind::Sync:
      return TrackRole::GpuSync;
    case Kind::Python:
      return TrackRole::Python;
    case Kind::Overhead:
      return threadless ? TrackRole::Overhead : TrackRole::Host;
    default:
      return TrackRole::Host;
  }
}

// Of two events with the same times, which is the outer one? Whole microseconds make ties common.
int nesting_rank(Kind kind) {
  return kind == Kind::Range ? 0 : kind == Kind::Op ? 1 : kind == Kind::Api ? 2 : 3;
}

// Makes the tracks, and lists the events by track in the order in which they were added.
Column<EventId, EventId> group_by_track(Timeline& timeline,
                                        const Column<EventId, ThreadId>& thread_of) {
  const std::size_t threads = timeline.threads.size();
  std::vector<std::uint8_t> threadless;
  threadless.reserve(timeline.threads.size());
  for (const Thread& thread : timeline.threads) {
    threadless.push_back(timeline.processes[index_of(thread.process)].key == "-1" ? 1 : 0);
  }
  const auto slot_of = [&](EventId event) {
    const std::size_t thread = index_of(thread_of[event]);
    const TrackRole role =
        role_of(timeline.kind(event), timeline.events.flags[event], threadless[thread] != 0);
    return index_of(role) * threads + thread;
  };

  std::vector<std::size_t> next(kRoleCount * threads);
  for (const EventId event : timeline.all_events()) ++next[slot_of(event)];
  std::size_t total = 0;
  for (std::size_t slot = 0; slot < next.size(); ++slot) {
    const std::size_t count = std::exchange(next[slot], total);
    if (count == 0) continue;
    timeline.tracks.push_back({id_at<ThreadId>(slot % threads),
                               id_at<TrackRole>(slot / threads),
                               {total, total + count}});
    total += count;
  }
  Column<EventId, EventId> order(timeline.size());
  for (const EventId event : timeline.all_events())
    order[id_at<EventId>(next[slot_of(event)]++)] = event;
  return order;
}

// Merging looks each start up many times, which is slow when the events are scattered. So a track
// in no order at all is first sorted on a copy of its starts.
void sort_roughly_if_shuffled(const Timeline& timeline, std::span<EventId> events) {
  constexpr std::size_t kSample = 1024;
  if (events.size() < 16 * kSample) return;
  std::size_t far_back = 0;
  for (std::size_t i = 0; i < kSample; ++i) {
    const std::size_t at = i * (events.size() / (kSample + 1));
    if (timeline.start(events[at]) > timeline.start(events[at + events.size() / (kSample + 1)]))
      ++far_back;
  }
  if (far_back < kSample / 4) return;
  std::vector<std::pair<Nanos, EventId>> keyed;
  keyed.reserve(events.size());
  for (const EventId event : events) keyed.emplace_back(timeline.start(event), event);
  std::ranges::sort(keyed);
  std::ranges::transform(keyed, events.begin(), [](const auto& pair) { return pair.second; });
}

// Calls `work` for each track on all cores, the largest first so that they finish together.
void for_each_track(const Timeline& timeline, const std::function<void(const Track&)>& work) {
  std::vector<Track> tracks = timeline.tracks;
  std::ranges::sort(tracks, std::greater(), [](const Track& track) { return track.events.size(); });
  parallel_for(tracks.size(), [&](std::size_t i) { work(tracks[i]); });
}

template <class T>
void reorder(Column<EventId, T>& column, const Column<EventId, EventId>& order) {
  constexpr std::size_t kPart = 1 << 19;
  Column<EventId, T> sorted(column.size());
  parallel_for((column.size() + kPart - 1) / kPart, [&](std::size_t part) {
    for (const EventId event :
         IdRange<EventId>{part * kPart, std::min(column.size(), (part + 1) * kPart)}) {
      sorted[event] = column[order[event]];
    }
  });
  column = std::move(sorted);
}

// Ops and API calls are timed by different clocks, so the last call of an op can seem to outlast
// it. One that lies mostly after the op is the other case: it began just after the op had ended.
bool just_outlasts(const Timeline& timeline, EventId call, EventId op) {
  constexpr Nanos kMostSkew = 50'000;
  const Nanos beyond = timeline.end(call) - timeline.end(op);
  return beyond <= std::min(kMostSkew, timeline.duration(call) / 2) &&
         timeline.kind(call) == Kind::Api &&
         (timeline.kind(op) == Kind::Op || timeline.kind(op) == Kind::Range);
}

bool is_inside(const Timeline& timeline, EventId event, EventId open) {
  if (timeline.start(event) >= timeline.end(open)) return false;
  if (timeline.end(event) > timeline.end(open)) return just_outlasts(timeline, event, open);
  // What follows an op is not part of a call that outlasts the op.
  const EventId outer = timeline.parent(open);
  return outer == kNoEvent || timeline.start(event) < timeline.end(outer);
}

void nest_track(Timeline& timeline, const Track& track) {
  const bool nests = track.role != TrackRole::Stream && track.role != TrackRole::GpuSync &&
                     track.role != TrackRole::Instants && track.role != TrackRole::Profiler;
  EventId open = kNoEvent;
  for (const EventId event : track.events) {
    if (!nests || timeline.has_flag(event, kUntimed)) {
      timeline.events.parent[event] = kNoEvent;
      continue;
    }
    while (open != kNoEvent && !is_inside(timeline, event, open)) open = timeline.parent(open);
    timeline.events.parent[event] = open;
    open = event;
  }
}

// An overhead record that names no thread belongs to the shortest host event around it.
void adopt_overhead(Timeline& timeline) {
  if (std::ranges::count(timeline.tracks, TrackRole::Overhead, &Track::role) == 0) return;
  std::vector<Track> hosts;
  std::ranges::copy_if(timeline.tracks, std::back_inserter(hosts),
                       [](const Track& track) { return track.role == TrackRole::Host; });
  // Threads that call CUDA are few and busy. Searching no others keeps this linear.
  constexpr std::size_t kMostSearched = 64;
  std::ranges::stable_sort(hosts, std::greater(),
                           [](const Track& track) { return track.events.size(); });
  hosts.resize(std::min(hosts.size(), kMostSearched));
  for (const Track& track : timeline.tracks) {
    if (track.role != TrackRole::Overhead) continue;
    for (const EventId record : track.events) {
      if (timeline.has_flag(record, kUntimed)) continue;
      EventId& parent = timeline.events.parent[record];
      for (const Track& host : hosts) {
        const EventId around = timeline.innermost_around(host, timeline.interval(record));
        if (around == kNoEvent) continue;
        if (parent == kNoEvent || timeline.duration(around) < timeline.duration(parent))
          parent = around;
      }
    }
  }
}

}  // namespace

Column<EventId, EventId> arrange_in_tracks(Timeline& timeline, Column<EventId, ThreadId> thread_of,
                                           Progress& progress) {
  Column<EventId, EventId> order = group_by_track(timeline, thread_of);
  thread_of = {};
  const auto earlier = [&timeline](EventId a, EventId b) {
    if (timeline.start(a) != timeline.start(b)) return timeline.start(a) < timeline.start(b);
    if (timeline.duration(a) != timeline.duration(b))
      return timeline.duration(a) > timeline.duration(b);
    return nesting_rank(timeline.kind(a)) < nesting_rank(timeline.kind(b));
  };
  for_each_track(timeline, [&](const Track& track) {
    progress.check();
    sort_roughly_if_shuffled(timeline, {order.begin() + track.events.first, track.events.size()});
    sort_by_merging_runs(order.begin() + track.events.first, order.begin() + track.events.last,
                         earlier);
  });

  // One column at a time, so that memory grows by one column and not by all of them.
  Events& events = timeline.events;
  reorder(events.start, order);
  reorder(events.duration, order);
  progress.check();
  reorder(events.symbol, order);
  reorder(events.args, order);
  reorder(events.flags, order);

  Column<EventId, EventId> moved_to(timeline.size());
  for (const EventId event : timeline.all_events()) moved_to[order[event]] = event;
  return moved_to;
}

void nest_events(Timeline& timeline) {
  timeline.events.parent = Column<EventId, EventId>(timeline.size());
  for_each_track(timeline, [&](const Track& track) { nest_track(timeline, track); });
  adopt_overhead(timeline);
}

}  // namespace warpsight

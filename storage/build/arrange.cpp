#include "storage/build/arrange.h"

#include <algorithm>
#include <array>
#include <functional>
#include <numeric>

#include "storage/build/any_timeline.h"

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

// The order within a track, of two events of which `start`, `duration` and `kind` tell.
template <class Facts, class Event>
[[gnu::always_inline]] inline bool is_earlier(const Facts& facts, const Event& a, const Event& b) {
  if (facts.start(a) != facts.start(b)) return facts.start(a) < facts.start(b);
  if (facts.duration(a) != facts.duration(b)) return facts.duration(a) > facts.duration(b);
  return nesting_rank(facts.kind(a)) < nesting_rank(facts.kind(b));
}

// Numbers all the tracks that there could be, in their order.
class TrackSlots {
 public:
  template <class AnyTimeline>
  explicit TrackSlots(const AnyTimeline& timeline) {
    threadless_.reserve(timeline.threads.size());
    for (const Thread& thread : timeline.threads)
      threadless_.push_back(timeline.processes[index_of(thread.process)].key == "-1" ? 1 : 0);
  }

  std::size_t size() const { return kRoleCount * threadless_.size(); }
  std::size_t slot_of(ThreadId thread, Kind kind, std::uint8_t flags) const {
    const TrackRole role = role_of(kind, flags, threadless_[index_of(thread)] != 0);
    return index_of(role) * threadless_.size() + index_of(thread);
  }
  Track track(std::size_t slot, IdRange<EventId> events) const {
    return {id_at<ThreadId>(slot % threadless_.size()), id_at<TrackRole>(slot / threadless_.size()),
            events};
  }

 private:
  std::vector<std::uint8_t> threadless_;
};

// Makes the tracks, and lists the events by track in the order in which they were added.
Column<EventId, EventId> group_by_track(Timeline& timeline,
                                        const Column<EventId, ThreadId>& thread_of) {
  const TrackSlots slots(timeline);
  const auto slot_of = [&](EventId event) {
    return slots.slot_of(thread_of[event], timeline.kind(event), timeline.events.flags[event]);
  };

  std::vector<std::size_t> next(slots.size());
  for (const EventId event : timeline.all_events()) ++next[slot_of(event)];
  std::size_t total = 0;
  for (std::size_t slot = 0; slot < next.size(); ++slot) {
    const std::size_t count = std::exchange(next[slot], total);
    if (count == 0) continue;
    timeline.tracks.push_back(slots.track(slot, {total, total + count}));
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
template <class AnyTimeline>
void for_each_track(const AnyTimeline& timeline, const std::function<void(const Track&)>& work) {
  std::vector<Track> tracks = timeline.tracks;
  std::ranges::sort(tracks, std::greater(), [](const Track& track) { return track.events.size(); });
  share_work(timeline, tracks.size(), [&](std::size_t i) { work(tracks[i]); });
}

// Calls `work` for each of `count` events, on all cores.
template <class Work>
void for_each_event(std::size_t count, const Work& work) {
  constexpr std::size_t kPart = 1 << 19;
  parallel_for((count + kPart - 1) / kPart, [&](std::size_t part) {
    for (const EventId event : IdRange<EventId>{part * kPart, std::min(count, (part + 1) * kPart)})
      work(event);
  });
}

// All columns go through one that is `spare`, since fresh pages cost more than a second copy.
template <class T>
void reorder(Column<EventId, T>& column, const Column<EventId, EventId>& order,
             Column<EventId, Nanos>& spare) {
  for_each_event(column.size(),
                 [&](EventId event) { spare[event] = static_cast<Nanos>(column[order[event]]); });
  if constexpr (std::is_same_v<T, Nanos>) {
    std::swap(column, spare);
  } else {
    for_each_event(column.size(),
                   [&](EventId event) { column[event] = static_cast<T>(spare[event]); });
  }
}

// A whole event, which an external sort moves as one.
struct Row {
  static constexpr std::uint32_t kUncorrelated = 0xFFFFFFFF;

  Nanos start = 0;
  Nanos duration = 0;
  SpilledArgs args;
  SymbolId symbol{};
  std::uint32_t slot = 0;
  std::uint32_t correlation = kUncorrelated;  // Its place in the list of them.
  std::uint8_t flags = 0;
  Kind kind = Kind::Other;
};

struct RowOrder {
  static Nanos start(const Row& row) { return row.start; }
  static Nanos duration(const Row& row) { return row.duration; }
  static Kind kind(const Row& row) { return row.kind; }
  bool operator()(const Row& a, const Row& b) const {
    return a.slot != b.slot ? a.slot < b.slot : is_earlier(*this, a, b);
  }
};

// Ops and API calls are timed by different clocks, so the last call of an op can seem to outlast
// it. One that lies mostly after the op is the other case: it began just after the op had ended.
template <class AnyTimeline>
bool just_outlasts(const AnyTimeline& timeline, EventId call, EventId op) {
  constexpr Nanos kMostSkew = 50'000;
  const Nanos beyond = timeline.end(call) - timeline.end(op);
  return beyond > 0 && beyond <= std::min(kMostSkew, timeline.duration(call) / 2) &&
         timeline.kind(call) == Kind::Api &&
         (timeline.kind(op) == Kind::Op || timeline.kind(op) == Kind::Range);
}

template <class AnyTimeline>
void nest_track(AnyTimeline& timeline, const Track& track) {
  const bool nests = track.role != TrackRole::Stream && track.role != TrackRole::GpuSync &&
                     track.role != TrackRole::Instants && track.role != TrackRole::Profiler;
  EventId open = kNoEvent;
  for (const EventId event : track.events) {
    if (!nests || timeline.has_flag(event, kUntimed)) {
      timeline.events.parent[event] = kNoEvent;
      continue;
    }
    while (open != kNoEvent && !is_inside(timeline, event, open) &&
           !just_outlasts(timeline, event, open))
      open = timeline.parent(open);
    timeline.events.parent[event] = open;
    open = event;
  }
}

// An overhead record that names no thread belongs to the shortest host event around it.
template <class AnyTimeline>
void adopt_overhead(AnyTimeline& timeline) {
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
      EventId parent = timeline.parent(record);
      for (const Track& host : hosts) {
        const EventId around = find_innermost_around(timeline, host, timeline.interval(record));
        if (around == kNoEvent) continue;
        if (parent == kNoEvent || timeline.duration(around) < timeline.duration(parent))
          parent = around;
      }
      timeline.events.parent[record] = parent;
    }
  }
}

}  // namespace

Column<EventId, EventId> arrange_in_tracks(Timeline& timeline, Column<EventId, ThreadId> thread_of,
                                           Progress& progress) {
  Column<EventId, EventId> order = group_by_track(timeline, thread_of);
  thread_of = {};
  const auto earlier = [&timeline](EventId a, EventId b) { return is_earlier(timeline, a, b); };
  for_each_track(timeline, [&](const Track& track) {
    progress.check();
    sort_roughly_if_shuffled(timeline, {order.begin() + track.events.first, track.events.size()});
    sort_by_merging_runs(order.begin() + track.events.first, order.begin() + track.events.last,
                         earlier);
  });

  // One column at a time, so that memory grows by one column and not by all of them.
  Events& events = timeline.events;
  {
    Column<EventId, Nanos> spare(timeline.size());
    reorder(events.start, order, spare);
    reorder(events.duration, order, spare);
    progress.check();
    reorder(events.symbol, order, spare);
    reorder(events.args, order, spare);
    reorder(events.flags, order, spare);
  }
  Column<EventId, EventId> moved_to(timeline.size());
  for_each_event(timeline.size(), [&](EventId event) { moved_to[order[event]] = event; });
  return moved_to;
}

void arrange_in_tracks(SpilledTimeline& timeline, SpilledColumn<EventId, ThreadId> thread_of,
                       SpilledList<Correlation>& correlations, Progress& progress) {
  const auto advance = [&progress, steps = 2 * timeline.size()](std::size_t done) {
    if (done % 0x10000 == 0)
      progress.advance(static_cast<double>(done) / static_cast<double>(steps));
  };
  const std::size_t size = timeline.size();
  const TrackSlots slots(timeline);
  SpilledEvents& events = timeline.events;
  SpilledSort<Row, RowOrder> rows(timeline.scratch(), {});
  std::uint32_t next = 0;
  for (const EventId event : timeline.all_events()) {
    advance(index_of(event));
    Row row{.start = events.start.take(event),
            .duration = events.duration.take(event),
            .args = events.args.take(event),
            .symbol = events.symbol.take(event),
            .flags = events.flags.take(event)};
    row.kind = timeline.symbols[index_of(row.symbol)].kind;
    row.slot =
        static_cast<std::uint32_t>(slots.slot_of(thread_of.take(event), row.kind, row.flags));
    if (next < correlations.size() && std::as_const(correlations)[next].event == event)
      row.correlation = next++;
    rows.add(row);
  }

  // Setting each correlation at once would go through the whole list for each track.
  struct Move {
    std::uint32_t correlation = 0;
    EventId to{};
    bool operator<(const Move& other) const { return correlation < other.correlation; }
  };
  SpilledSort<Move, std::less<>> moves(timeline.scratch(), {});
  events = SpilledEvents(timeline.scratch());
  std::size_t slot = slots.size();
  std::move(rows).finish([&](const Row& row) {
    const std::size_t id = timeline.size();
    advance(size + id);
    if (std::exchange(slot, row.slot) != row.slot)
      timeline.tracks.push_back(slots.track(slot, {id, id}));
    ++timeline.tracks.back().events.last;
    events.start.push_back(row.start);
    events.duration.push_back(row.duration);
    events.args.push_back(row.args);
    events.symbol.push_back(row.symbol);
    events.flags.push_back(row.flags);
    if (row.correlation != Row::kUncorrelated) moves.add({row.correlation, id_at<EventId>(id)});
  });
  std::move(moves).finish([&correlations](const Move& move) {
    const Correlation old = correlations[move.correlation];
    correlations[move.correlation] = {old.id, old.scope, move.to};
  });
}

template <class AnyTimeline>
void nest_events(AnyTimeline& timeline) {
  timeline.events.parent = new_column<EventId, EventId>(timeline, timeline.size());
  for_each_track(timeline, [&](const Track& track) { nest_track(timeline, track); });
  adopt_overhead(timeline);
}

template void nest_events(Timeline&);
template void nest_events(SpilledTimeline&);

}  // namespace warpsight

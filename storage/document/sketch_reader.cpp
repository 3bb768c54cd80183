#include "storage/document/sketch_reader.h"

#include <map>
#include <numeric>

#include "base/statistics.h"
#include "storage/document/event_table.h"

namespace warpsight::db {
namespace {

struct SketchedEvent {
  SymbolId symbol{};
  Nanos start = 0;
  Nanos duration = 0;
  EventId parent{};
  std::uint8_t flags = 0;
};
using SketchedEvents = std::map<EventId, SketchedEvent>;

// A track's events are in order of time. So a stretch of them is halved until its ends are
// neighbours or start within a grain, and then no gap and no long event can hide between them.
class EventPicker {
 public:
  EventPicker(EventTable& table, const RunIds& ids, Interval near, Nanos grain, Nanos far_grain)
      : table_(table), ids_(ids), near_(near), grain_(grain), far_grain_(far_grain) {}

  void pick_from(IdRange<EventId> track, TrackRole role) {
    is_stream_ = role == TrackRole::Stream;
    const Nanos first = take(track.first);
    pick_between(track.first, first, track.last - 1, take(track.last - 1));
  }

  // A parent has a lower id than its child, so one pass from the end reaches them all.
  SketchedEvents with_ancestors(std::size_t most) && {
    for (auto event = picked_.rbegin(); event != picked_.rend() && picked_.size() < most; ++event) {
      const EventId parent = event->second.parent;
      if (parent != kNoEvent && !picked_.contains(parent)) take(index_of(parent));
    }
    return std::move(picked_);
  }

 private:
  Nanos take(std::size_t event) {
    const EventRow row = table_.at(ids_, event);
    picked_[row.id] = {row.symbol, row.start, row.duration, row.parent, row.flags};
    return row.start;
  }

  // Most kernels are short, while most time is in long ones. So on a stream the longest near the
  // middle stands for its neighbours, as it does in a pixel of a loaded run.
  std::size_t middle_of(std::size_t first, std::size_t last) {
    constexpr std::size_t kMostNeighbours = 48;
    const std::size_t middle = first + (last - first) / 2;
    const std::size_t count = std::min(kMostNeighbours, (last - first) / 4);
    if (!is_stream_ || count < 2) return middle;
    EventRow longest{.id = id_at<EventId>(middle)};
    table_.scan(ids_, {middle, middle + count}, [&longest](const EventRow& row) {
      if (row.duration > longest.duration) longest = row;
    });
    return index_of(longest.id);
  }

  void pick_between(std::size_t first, Nanos begin, std::size_t last, Nanos end) {
    if (last - first < 2) return;
    const bool is_near = end >= near_.begin && begin < near_.end;
    if (end - begin < (is_near ? grain_ : far_grain_)) return;
    const std::size_t middle = middle_of(first, last);
    const Nanos time = take(middle);
    require(time >= begin && time <= end, "event");
    pick_between(first, begin, middle, time);
    pick_between(middle, time, last, end);
  }

  EventTable& table_;
  const RunIds& ids_;
  Interval near_;
  Nanos grain_;
  Nanos far_grain_;
  bool is_stream_ = false;
  SketchedEvents picked_;
};

std::vector<std::size_t> counts_by_track(EventTable& table, const RunIds& ids,
                                         const std::vector<Track>& tracks, Interval time) {
  std::vector<std::size_t> counts;
  counts.reserve(tracks.size());
  for (const Track& track : tracks) {
    const std::size_t first = table.first_from(ids, track.events, time.begin);
    counts.push_back(table.first_from(ids, {first, track.events.last}, time.end) - first);
  }
  return counts;
}

// How many grains a stretch of time can have, if each takes up to two events of every track.
Nanos grains_within(const std::vector<std::size_t>& counts, std::size_t most_events,
                    std::size_t wanted) {
  const auto events_for = [&counts](std::size_t grains) {
    std::size_t events = 0;
    for (const std::size_t count : counts) events += std::min(count, 2 * grains);
    return events;
  };
  while (wanted > 1 && events_for(wanted) > most_events) wanted = wanted * 3 / 4;
  return static_cast<Nanos>(wanted);
}

Timeline timeline_of(const SketchedEvents& picked, const Timeline& outline) {
  Timeline timeline;
  timeline.origin = outline.origin;
  timeline.clock_base = outline.clock_base;
  timeline.wall = outline.wall;
  timeline.processes = outline.processes;
  timeline.threads = outline.threads;
  Part part;
  std::map<SymbolId, SymbolId> symbols;
  for (const auto& [id, event] : picked) {
    const auto [symbol, is_new] =
        symbols.try_emplace(event.symbol, id_at<SymbolId>(symbols.size()));
    if (is_new) {
      const Symbol& own = outline.symbols[index_of(event.symbol)];
      timeline.symbols.push_back({timeline.strings.intern(outline.strings[own.name]),
                                  timeline.strings.intern(outline.strings[own.category]),
                                  own.kind});
    }
    timeline.events.start.push_back(event.start);
    timeline.events.duration.push_back(event.duration);
    timeline.events.symbol.push_back(symbol->second);
    timeline.events.parent.push_back(part.find(event.parent));
    timeline.events.args.push_back(kNoArgs);
    timeline.events.flags.push_back(event.flags);
    part.events.push_back(id);
  }
  timeline.tracks = outline.tracks;
  for (Track& track : timeline.tracks) track.events = part.within(track.events);
  check_order(timeline);
  return timeline;
}

}  // namespace

Sketch read_sketch(Outline& outline, std::size_t run, Interval view, std::size_t most_events,
                   const Progress& progress) {
  // A grain is about a pixel. Those far from the view show only while the next sketch is read.
  constexpr std::size_t kGrainsInView = 1500;
  constexpr std::size_t kGrainsInRun = 128;
  const Run& whole = outline.runs[run];
  const std::vector<Track>& tracks = whole.timeline->tracks;
  RunIds ids = outline.ids[run];
  ids.arg_sets = {0, INT64_MAX};  // An outline does not know them, and a sketch has no arguments.
  const Nanos wall = whole.timeline->wall;
  const Interval near{std::max<Nanos>(0, view.begin - view.length() / 2),
                      std::min(wall + 1, view.end + view.length() / 2)};
  outline.database.cancel_on(progress.stop_token());
  EventTable table(outline.database, progress);

  Sketch sketch;
  for (const std::size_t count : counts_by_track(table, ids, tracks, view))
    sketch.events_in_view += static_cast<std::int64_t>(count);
  const std::vector<std::size_t> counts = counts_by_track(table, ids, tracks, near);
  if (std::reduce(counts.begin(), counts.end()) > most_events) {
    const auto wanted = static_cast<std::size_t>(
        kGrainsInView * share_of(near.length(), std::max<Nanos>(1, view.length())));
    sketch.grain =
        1 + near.length() / grains_within(counts, most_events, std::max<std::size_t>(wanted, 1));
  }
  const Nanos far_grain =
      1 + wall / grains_within(counts_by_track(table, ids, tracks, {0, wall + 1}), most_events / 8,
                               kGrainsInRun);
  EventPicker picker(table, ids, near, sketch.grain, far_grain);
  for (const Track& track : tracks) {
    progress.check();
    picker.pick_from(track.events, track.role);
  }
  sketch.run = std::make_shared<const Run>(Run{
      .label = whole.label,
      .source = whole.source,
      .format = whole.format,
      .rank = whole.rank,
      .timeline = timeline_of(std::move(picker).with_ancestors(16 * most_events), *whole.timeline),
      .devices = whole.devices,
      .metadata = whole.metadata});
  return sketch;
}

}  // namespace warpsight::db

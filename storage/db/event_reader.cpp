#include "storage/db/event_reader.h"

#include <atomic>

#include "storage/db/event_rows.h"
#include "storage/model/memory.h"
#include "storage/model/parallel.h"
#include "storage/sqlite/page_reader.h"

namespace warpsight::db {
namespace {

// A row of the table `event`, checked and numbered within its run.
struct EventRow {
  EventId id{};
  SymbolId symbol{};
  Nanos start = 0;
  Nanos duration = 0;
  EventId parent{};
  std::uint8_t flags = 0;
  ArgSetId arg_set{};
  OwnValues own;
};

// Tracks list their events, so the rows' own track ids, which are for the views, are not read.
EventRow event_row(const sqlite::IntegerRow& stored, const RunIds& ids) {
  using namespace event_column;
  if (stored.count < kFirstValue) require(false, "event");
  const auto& values = stored.values;
  EventRow row;
  row.id = ids.events.local<EventId>(values[kId], "event");
  row.symbol = ids.symbols.local<SymbolId>(values[kSymbol], "event");
  row.start = values[kStart];
  row.duration = values[kDuration];
  row.parent =
      stored.is_null(kParent) ? kNoEvent : ids.events.local<EventId>(values[kParent], "event");
  row.flags = static_cast<std::uint8_t>(values[kFlags]);
  row.arg_set = ids.arg_sets.local<ArgSetId>(values[kArgSet], "event");
  for (std::size_t i = kFirstValue; !stored.is_null(i); ++i) row.own.push_back(values[i]);
  if (!is_time(row.start) || row.duration < 0 || row.duration > kMaxDuration ||
      (row.parent != kNoEvent && row.parent >= row.id)) {
    require(false, "event");
  }
  return row;
}

// One thread's way to the table `event`.
class EventTable {
 public:
  EventTable(const std::filesystem::path& path, const Progress& progress)
      : database_(sqlite::Database::open_read_only(path)),
        rows_(database_, "event", kEventColumns),
        progress_(progress) {}

  // Calls `take` with the row of each of `events`, in order.
  template <class Take>
  void scan(const RunIds& ids, IdRange<EventId> events, const Take& take) {
    rows_.seek(ids.events.first + static_cast<std::int64_t>(events.first));
    sqlite::IntegerRow stored;
    for (const EventId event : events) {
      if (index_of(event) % 0x10000 == 0) progress_.check();
      if (!rows_.next(stored)) require(false, "event");
      const EventRow row = event_row(stored, ids);
      if (row.id != event) require(false, "event");
      take(row);
    }
  }

 private:
  sqlite::Database database_;
  sqlite::PageReader rows_;
  const Progress& progress_;
};

void check_order(const Timeline& timeline) {
  const Nanos* starts = timeline.events.start.begin();
  for (const Track& track : timeline.tracks)
    require(std::is_sorted(starts + track.events.first, starts + track.events.last), "event");
  Nanos total = 0;
  for (const Nanos duration : timeline.events.duration) {
    total += duration;
    if (total > kMaxTime) require(false, "event");
  }
}

// Consecutive events of one run, which one thread reads straight into the run's columns.
struct Stretch {
  Timeline* timeline = nullptr;
  const RunIds* ids = nullptr;
  IdRange<EventId> events;
  ArgsStore args;  // Their sizes differ, so they find their place afterwards.

  void read(EventTable& table) {
    Events& columns = timeline->events;
    table.scan(*ids, events, [&](const EventRow& row) {
      columns.start[row.id] = row.start;
      columns.duration[row.id] = row.duration;
      columns.symbol[row.id] = row.symbol;
      columns.parent[row.id] = row.parent;
      columns.flags[row.id] = row.flags;
      columns.args[row.id] = args.add(row.arg_set, row.own.span());
    });
  }

  void place_args() {
    const std::size_t shift = timeline->args.append(std::exchange(args, {}));
    for (const EventId event : events) {
      ArgsId& id = timeline->events.args[event];
      if (id != kNoArgs) id = id_at<ArgsId>(index_of(id) + shift);
    }
  }
};

void plan_stretches(Timeline& timeline, const RunIds& ids, std::vector<Stretch>& stretches) {
  constexpr std::size_t kLength = 1 << 17;
  const auto size = static_cast<std::size_t>(ids.events.count);
  timeline.events = {Column<EventId, Nanos>(size),    Column<EventId, Nanos>(size),
                     Column<EventId, SymbolId>(size), Column<EventId, EventId>(size),
                     Column<EventId, ArgsId>(size),   Column<EventId, std::uint8_t>(size)};
  for (std::size_t first = 0; first < size; first += kLength)
    stretches.push_back({&timeline, &ids, {first, std::min(first + kLength, size)}});
}

void read_stretches(const std::filesystem::path& path, std::vector<Stretch>& stretches,
                    Progress& progress) {
  std::atomic<std::size_t> next = 0;
  parallel_for(std::min(core_count(), stretches.size()), [&](std::size_t /*thread*/) {
    EventTable table(path, progress);
    for (std::size_t i = next++; i < stretches.size(); i = next++) {
      stretches[i].read(table);
      progress.advance(static_cast<double>(i + 1) / static_cast<double>(stretches.size()));
    }
  });
  for (Stretch& stretch : stretches) stretch.place_args();
}

// Gives the timeline those events of `ranges` that are wanted, and tracks that hold only
// them.
template <class IsWanted>
Part read_where(EventTable& table, Timeline& timeline, const RunIds& ids,
                const std::vector<IdRange<EventId>>& ranges, const IsWanted& is_wanted) {
  Part part;
  Events events;
  const auto take = [&](const EventRow& row) {
    if (!is_wanted(row)) return;
    events.start.push_back(row.start);
    events.duration.push_back(row.duration);
    events.symbol.push_back(row.symbol);
    events.parent.push_back(part.find(row.parent));
    events.flags.push_back(row.flags);
    events.args.push_back(timeline.args.add(row.arg_set, row.own.span()));
    part.events.push_back(row.id);
  };
  for (const IdRange<EventId>& range : ranges) table.scan(ids, range, take);
  timeline.events = std::move(events);
  const auto place = [&part](std::size_t event) {
    return static_cast<std::size_t>(std::ranges::lower_bound(part.events, id_at<EventId>(event)) -
                                    part.events.begin());
  };
  for (Track& track : timeline.tracks)
    track.events = {place(track.events.first), place(track.events.last)};
  std::erase_if(timeline.tracks, [](const Track& track) { return track.events.size() == 0; });
  check_order(timeline);
  return part;
}

std::vector<IdRange<EventId>> in_ranges(std::vector<EventId> events) {
  std::ranges::sort(events);
  std::vector<IdRange<EventId>> ranges;
  for (const EventId event : events) {
    if (ranges.empty() || ranges.back().last < index_of(event))
      ranges.push_back({index_of(event), 0});
    ranges.back().last = index_of(event) + 1;
  }
  return ranges;
}

// A track's events are in order of time, so a few rows tell.
std::size_t first_from(EventTable& table, const RunIds& ids, IdRange<EventId> events, Nanos time) {
  while (events.size() > 0) {
    const std::size_t middle = events.first + events.size() / 2;
    table.scan(ids, {middle, middle + 1}, [&](const EventRow& row) {
      row.start < time ? events.first = middle + 1 : events.last = middle;
    });
  }
  return events.first;
}

// The events that start in the window, and both ends of each launch that has one there.
std::vector<EventId> events_of_window(EventTable& table, const std::vector<Track>& tracks,
                                      const RunIds& ids, Interval window) {
  std::vector<EventId> inside;
  for (const Track& track : tracks) {
    const std::size_t first = first_from(table, ids, track.events, window.begin);
    const std::size_t last = first_from(table, ids, {first, track.events.last}, window.end);
    for (std::size_t event = first; event < last; ++event) inside.push_back(id_at<EventId>(event));
  }
  std::vector<EventId> wanted = inside;
  for (const Track& track : tracks) {
    if (!is_on_gpu(track.role)) continue;
    table.scan(ids, track.events, [&](const EventRow& row) {
      if (row.parent == kNoEvent) return;
      if (window.contains(row.start)) wanted.push_back(row.parent);
      if (std::ranges::binary_search(inside, row.parent)) wanted.push_back(row.id);
    });
  }
  return wanted;
}

std::optional<Part> read_part(EventTable& table, Run& run, const RunIds& ids,
                              const PartFinder& finder) {
  Timeline& timeline = *run.timeline;
  std::vector<bool> landmarks;
  landmarks.reserve(timeline.symbols.size());
  for (const Symbol& symbol : timeline.symbols)
    landmarks.push_back(finder.is_landmark(timeline.strings[symbol.name]));
  const auto is_landmark = [&](const EventRow& row) { return landmarks[index_of(row.symbol)]; };
  const std::vector<Track> tracks = timeline.tracks;
  const Part outline = read_where(table, timeline, ids,
                                  {{0, static_cast<std::size_t>(ids.events.count)}}, is_landmark);
  const std::optional<Interval> window = finder.window_in(run);
  timeline.tracks = tracks;
  if (!window) return std::nullopt;

  std::vector<EventId> wanted = events_of_window(table, tracks, ids, *window);
  wanted.insert(wanted.end(), outline.events.begin(), outline.events.end());
  Part part = read_where(table, timeline, ids, in_ranges(std::move(wanted)),
                         [](const EventRow& /*row*/) { return true; });
  part.window = *window;
  return part;
}

}  // namespace

void read_events(const std::filesystem::path& path, std::vector<Run>& runs,
                 std::vector<RunIds>& ids, const PartFinder* finder, Progress& progress) {
  std::uint64_t whole = 0;
  EventTable table(path, progress);
  for (std::size_t i = 0; i < runs.size(); ++i) {
    if (runs[i].timeline && finder != nullptr)
      ids[i].part = read_part(table, runs[i], ids[i], *finder);
    if (!ids[i].part) whole += static_cast<std::uint64_t>(ids[i].events.count);
  }
  require(whole <= std::filesystem::file_size(path), "track");  // Before memory is set aside.
  require_memory_for(whole);
  std::vector<Stretch> stretches;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    if (runs[i].timeline && !ids[i].part) plan_stretches(*runs[i].timeline, ids[i], stretches);
  }
  read_stretches(path, stretches, progress);
  for (const Run& run : runs) {
    if (run.timeline) check_order(*run.timeline);
  }
}

}  // namespace warpsight::db

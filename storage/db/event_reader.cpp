#include "storage/db/event_reader.h"

#include <atomic>
#include <exception>
#include <string>

#include "storage/model/memory.h"
#include "storage/model/parallel.h"

namespace warpsight::db {
namespace {

using std::to_string;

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
EventRow event_row(std::span<sqlite3_value*> values, const RunIds& ids) {
  const auto integer = [values](std::size_t column) -> std::int64_t {
    return sqlite3_value_int64(values[column]);
  };
  const auto is_null = [values](std::size_t column) {
    return column >= values.size() || sqlite3_value_type(values[column]) == SQLITE_NULL;
  };
  EventRow row;
  row.id = ids.events.local<EventId>(integer(0), "event");
  row.symbol = ids.symbols.local<SymbolId>(integer(1), "event");
  row.start = integer(2);
  row.duration = integer(3);
  row.parent = is_null(4) ? kNoEvent : ids.events.local<EventId>(integer(4), "event");
  row.flags = static_cast<std::uint8_t>(integer(5));
  row.arg_set = ids.arg_sets.local<ArgSetId>(integer(6), "event");
  while (!is_null(7 + row.own.count)) row.own.push_back(integer(7 + row.own.count));
  if (!is_time(row.start) || row.duration < 0 || row.duration > kMaxDuration ||
      (row.parent != kNoEvent && row.parent >= row.id)) {
    require(false, "event");
  }
  return row;
}

// Each column costs time even where it is NULL.
std::string columns_of(const RunIds& ids) {
  std::string columns = "rowid, symbol_id, offset_ns, duration_ns, parent_id, flags, arg_set_id";
  for (std::size_t i = 0; i < std::min(ids.most_own_values, kMaxOwnValues); ++i)
    columns += ", value" + to_string(i);
  return columns;
}

// Calls `take` with the rows of `events` that pass the SQL `condition`. SQLite hands rows to a
// function much faster than it returns them one step at a time.
template <class Take>
void scan(const sqlite::Database& database, const RunIds& ids, IdRange<EventId> events,
          const std::string& condition, const Take& take) {
  struct Scan {
    const RunIds& ids;
    const Take& take;
    std::exception_ptr failure;
  } state{ids, take};
  const auto step = [](sqlite3_context* context, int count, sqlite3_value** values) {
    auto* self = static_cast<Scan*>(sqlite3_user_data(context));
    try {
      self->take(event_row({values, static_cast<std::size_t>(count)}, self->ids));
    } catch (...) {
      self->failure = std::current_exception();
      sqlite3_result_error(context, "stopped", -1);
    }
  };
  sqlite3_create_function(database.get(), "take_event", -1, SQLITE_UTF8 | SQLITE_DIRECTONLY, &state,
                          nullptr, step, [](sqlite3_context* /*context*/) {});
  const auto file_id = [&ids](std::size_t event) {
    return to_string(ids.events.first + static_cast<std::int64_t>(event));
  };
  try {
    database.execute("SELECT take_event(" + columns_of(ids) +
                     ") FROM event e NOT INDEXED WHERE rowid >= " + file_id(events.first) +
                     " AND rowid < " + file_id(events.last) + " AND (" + condition + ")");
  } catch (const Error&) {
    if (state.failure) std::rethrow_exception(state.failure);
    throw;
  }
}

sqlite::Database connect(const std::filesystem::path& path, const Progress& progress) {
  sqlite::Database database = sqlite::Database::open_read_only(path);
  database.cancel_on(progress.stop_token());
  return database;
}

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

  void read(const sqlite::Database& database) {
    Events& columns = timeline->events;
    std::size_t next = events.first;
    scan(database, *ids, events, "1", [&](const EventRow& row) {
      if (index_of(row.id) != next || next == events.last) require(false, "event");
      ++next;
      columns.start[row.id] = row.start;
      columns.duration[row.id] = row.duration;
      columns.symbol[row.id] = row.symbol;
      columns.parent[row.id] = row.parent;
      columns.flags[row.id] = row.flags;
      columns.args[row.id] = args.add(row.arg_set, row.own.span());
    });
    require(next == events.last, "event");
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
    const sqlite::Database database = connect(path, progress);
    for (std::size_t i = next++; i < stretches.size(); i = next++) {
      stretches[i].read(database);
      progress.advance(static_cast<double>(i + 1) / static_cast<double>(stretches.size()));
    }
  });
  for (Stretch& stretch : stretches) stretch.place_args();
}

// Gives the timeline those events of `ranges` that pass `condition`, and tracks that hold only
// them.
Part read_where(const sqlite::Database& database, Timeline& timeline, const RunIds& ids,
                const std::vector<IdRange<EventId>>& ranges, const std::string& condition) {
  Part part;
  Events events;
  const auto take = [&](const EventRow& row) {
    require(part.events.empty() || part.events.back() < row.id, "event");
    events.start.push_back(row.start);
    events.duration.push_back(row.duration);
    events.symbol.push_back(row.symbol);
    events.parent.push_back(part.find(row.parent));
    events.flags.push_back(row.flags);
    events.args.push_back(timeline.args.add(row.arg_set, row.own.span()));
    part.events.push_back(row.id);
  };
  for (const IdRange<EventId>& range : ranges) scan(database, ids, range, condition, take);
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
std::size_t first_from(const sqlite::Database& database, const RunIds& ids, IdRange<EventId> events,
                       Nanos time) {
  while (events.size() > 0) {
    const std::size_t middle = events.first + events.size() / 2;
    const std::int64_t row = ids.events.first + static_cast<std::int64_t>(middle);
    const bool is_earlier =
        database.integer("SELECT offset_ns FROM event WHERE rowid = " + to_string(row)) < time;
    is_earlier ? events.first = middle + 1 : events.last = middle;
  }
  return events.first;
}

// The events that start in the window, and both ends of each launch that has one there.
std::vector<EventId> events_of_window(const sqlite::Database& database,
                                      const std::vector<Track>& tracks, const RunIds& ids,
                                      Interval window) {
  std::vector<EventId> inside;
  for (const Track& track : tracks) {
    const std::size_t first = first_from(database, ids, track.events, window.begin);
    const std::size_t last = first_from(database, ids, {first, track.events.last}, window.end);
    for (std::size_t event = first; event < last; ++event) inside.push_back(id_at<EventId>(event));
  }
  std::vector<EventId> wanted = inside;
  for (const Track& track : tracks) {
    if (!is_on_gpu(track.role)) continue;
    scan(database, ids, track.events, "parent_id NOT NULL", [&](const EventRow& row) {
      if (window.contains(row.start)) wanted.push_back(row.parent);
      if (std::ranges::binary_search(inside, row.parent)) wanted.push_back(row.id);
    });
  }
  return wanted;
}

std::optional<Part> read_part(const sqlite::Database& database, Run& run, const RunIds& ids,
                              const PartFinder& finder) {
  Timeline& timeline = *run.timeline;
  std::string landmarks;
  for (std::int64_t i = 0; i < ids.symbols.count; ++i) {
    if (finder.is_landmark(timeline.strings[timeline.symbols[static_cast<std::size_t>(i)].name]))
      landmarks += (landmarks.empty() ? "" : ",") + to_string(ids.symbols.first + i);
  }
  const std::string is_landmark = "symbol_id IN (" + landmarks + ")";
  const std::vector<Track> tracks = timeline.tracks;
  const Part outline = read_where(database, timeline, ids,
                                  {{0, static_cast<std::size_t>(ids.events.count)}}, is_landmark);
  const std::optional<Interval> window = finder.window_in(run);
  timeline.tracks = tracks;
  if (!window) return std::nullopt;

  std::vector<EventId> wanted = events_of_window(database, tracks, ids, *window);
  wanted.insert(wanted.end(), outline.events.begin(), outline.events.end());
  Part part = read_where(database, timeline, ids, in_ranges(std::move(wanted)), "1");
  part.window = *window;
  return part;
}

}  // namespace

void read_events(const std::filesystem::path& path, std::vector<Run>& runs,
                 std::vector<RunIds>& ids, const PartFinder* finder, Progress& progress) {
  std::uint64_t whole = 0;
  const sqlite::Database database = connect(path, progress);
  for (std::size_t i = 0; i < runs.size(); ++i) {
    if (runs[i].timeline && finder != nullptr)
      ids[i].part = read_part(database, runs[i], ids[i], *finder);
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

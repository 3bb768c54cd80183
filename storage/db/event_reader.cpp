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

// Gives the timeline those of its events that pass `condition`, and tracks that hold only them.
Part read_where(const sqlite::Database& database, Timeline& timeline, const RunIds& ids,
                const std::string& condition) {
  Part part;
  Events events;
  scan(database, ids, {0, static_cast<std::size_t>(ids.events.count)}, condition,
       [&](const EventRow& row) {
         require(part.events.empty() || part.events.back() < row.id, "event");
         events.start.push_back(row.start);
         events.duration.push_back(row.duration);
         events.symbol.push_back(row.symbol);
         events.parent.push_back(part.find(row.parent));
         events.flags.push_back(row.flags);
         events.args.push_back(timeline.args.add(row.arg_set, row.own.span()));
         part.events.push_back(row.id);
       });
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
  read_where(database, timeline, ids, is_landmark);
  const std::optional<Interval> window = finder.window_in(run);
  timeline.tracks = tracks;
  if (!window) return std::nullopt;

  const std::string inside =
      " BETWEEN " + to_string(window->begin) + " AND " + to_string(window->end) + " - 1";
  const auto gpu =
      std::ranges::find_if(tracks, [](const Track& each) { return is_on_gpu(each.role); });
  const std::int64_t on_host =
      gpu == tracks.end() ? ids.events.count : static_cast<std::int64_t>(gpu->events.first);
  const std::string is_gpu = "rowid BETWEEN " + to_string(ids.events.first + on_host) + " AND " +
                             to_string(ids.events.first + ids.events.count - 1);
  const std::string was_launched_inside =
      is_gpu + " AND (SELECT offset_ns FROM event WHERE rowid = e.parent_id)" + inside;
  const std::string launched_what_is_inside =
      "rowid IN (SELECT parent_id FROM event WHERE " + is_gpu + " AND offset_ns" + inside + ")";
  // The "+" keeps SQLite from reading the alternatives one after another, out of order.
  Part part = read_where(database, timeline, ids,
                         "+(offset_ns" + inside + " OR " + is_landmark + " OR " +
                             was_launched_inside + " OR " + launched_what_is_inside + ")");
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

#include "storage/db/timeline_reader.h"

#include <cmath>
#include <exception>
#include <string>

namespace warpsight::db {
namespace {

using sqlite::Statement;

// Only "%d" and "%%" may stand in a pattern, since the views hand it to printf().
bool is_pattern(std::string_view pattern) {
  for (std::size_t at = pattern.find('%'); at != std::string_view::npos;
       at = pattern.find('%', at + 2)) {
    if (at + 1 == pattern.size() || (pattern[at + 1] != 'd' && pattern[at + 1] != '%'))
      return false;
  }
  return pattern.starts_with('{') && pattern.ends_with('}');
}

bool is_time(Nanos time) {
  return time >= -kMaxTime && time <= kMaxTime;
}

// The file's ids of one run's rows in one table.
struct FileIds {
  std::int64_t first = 0;
  std::int64_t count = 0;

  void add(std::int64_t id, std::string_view table) {
    if (count == 0) first = id;
    require(id >= 0 && id < kMaxTime && id == first + count++, table);
  }
  template <class Id>
  Id local(std::int64_t id, std::string_view table) const {
    require(id >= first && id < first + count, table);
    return static_cast<Id>(id - first);
  }
};

struct RunIds {
  FileIds processes;
  FileIds threads;
  FileIds symbols;
  FileIds arg_sets;
  FileIds tracks;
  FileIds events;
};

class Reader {
 public:
  Reader(const sqlite::Database& database, std::vector<Run>& runs, Progress& progress)
      : database_(database), runs_(runs), progress_(progress), ids_(runs.size()) {}

  void read() {
    read_lists();
    read_tracks();
    read_events();
    each_row("flow", "rowid", "name, from_id, to_id",
             [](Timeline& timeline, const RunIds& ids, const Statement& row) {
               timeline.flows.push_back({ids.events.local<EventId>(row.integer(3), "flow"),
                                         ids.events.local<EventId>(row.integer(4), "flow"),
                                         timeline.strings.intern(row.text(2))});
             });
    read_counters();
  }

 private:
  // Calls `take` with rows of the id, the run and then `columns`.
  template <class Take>
  void each_row(const std::string& table, const std::string& id, const std::string& columns,
                const Take& take) {
    Statement row = database_.prepare("SELECT " + id + ", run_id, " + columns + " FROM " + table +
                                      " ORDER BY 1");
    while (row.step()) {
      const auto run = static_cast<std::size_t>(row.integer(1));
      require(run < runs_.size() && runs_[run].timeline, table);
      take(*runs_[run].timeline, ids_[run], row);
    }
  }

  void read_lists() {
    each_row("process", "id", "key, name, labels, sort_index, device",
             [](Timeline& timeline, RunIds& ids, const Statement& row) {
               ids.processes.add(row.integer(0), "process");
               timeline.processes.push_back(
                   {row.text(2), row.text(3), row.text(4), row.integer(5), row.maybe_integer(6)});
             });
    each_row("thread", "id", "process_id, key, name, sort_index",
             [](Timeline& timeline, RunIds& ids, const Statement& row) {
               ids.threads.add(row.integer(0), "thread");
               timeline.threads.push_back({ids.processes.local<ProcessId>(row.integer(2), "thread"),
                                           row.text(3), row.text(4), row.integer(5)});
             });
    each_row("symbol", "id", "name, category, kind",
             [](Timeline& timeline, RunIds& ids, const Statement& row) {
               ids.symbols.add(row.integer(0), "symbol");
               const std::optional<Kind> kind = kind_named(row.bytes(4));
               require(kind.has_value(), "symbol");
               timeline.symbols.push_back({timeline.strings.intern(row.text(2)),
                                           timeline.strings.intern(row.text(3)), *kind});
             });
    each_row("arg_set", "id", "pattern", [](Timeline& timeline, RunIds& ids, const Statement& row) {
      ids.arg_sets.add(row.integer(0), "arg_set");
      const std::string pattern = row.text(2);
      require(is_pattern(pattern) && timeline.args.intern_set(pattern) ==
                                         static_cast<ArgSetId>(ids.arg_sets.count - 1),
              "arg_set");
    });
  }

  void read_tracks() {
    each_row("track", "id", "thread_id, role, event_count",
             [this](Timeline& timeline, RunIds& ids, const Statement& row) {
               ids.tracks.add(row.integer(0), "track");
               const std::optional<TrackRole> role = role_named(row.bytes(3));
               const std::int64_t count = row.integer(4);
               require(role && (timeline.tracks.empty() || *role >= timeline.tracks.back().role),
                       "track");
               require(count > 0 && count < static_cast<std::int64_t>(kNoEvent) - ids.events.count,
                       "track");
               if (ids.events.count == 0) ids.events.first = total_events_;
               require(ids.events.first + ids.events.count == total_events_, "track");
               const auto first = static_cast<std::size_t>(ids.events.count);
               timeline.tracks.push_back({ids.threads.local<ThreadId>(row.integer(2), "track"),
                                          *role,
                                          {first, first + static_cast<std::size_t>(count)}});
               ids.events.count += count;
               total_events_ += count;
             });
  }

  // SQLite hands rows to a function much faster than it returns them one step at a time.
  void read_events() {
    const auto take = [](sqlite3_context* context, int /*count*/, sqlite3_value** values) {
      auto* reader = static_cast<Reader*>(sqlite3_user_data(context));
      try {
        reader->add_event(values);
      } catch (...) {
        reader->failure_ = std::current_exception();
        sqlite3_result_error(context, "stopped", -1);
      }
    };
    sqlite3_create_function(database_.get(), "take_event", 8 + kMaxOwnValues,
                            SQLITE_UTF8 | SQLITE_DIRECTONLY, this, nullptr, take,
                            [](sqlite3_context* /*context*/) {});
    try {
      database_.execute(
          "SELECT take_event(id, track_id, symbol_id, offset_ns, duration_ns, parent_id, flags, "
          "arg_set_id, value0, value1, value2, value3, value4, value5) FROM event NOT INDEXED");
    } catch (const Error&) {
      if (failure_) std::rethrow_exception(failure_);
      throw;
    }
    require(events_read_ == total_events_, "event");
  }

  void add_event(sqlite3_value** values) {
    const auto integer = [values](std::size_t column) -> std::int64_t {
      return sqlite3_value_int64(values[column]);
    };
    const auto is_null = [values](std::size_t column) {
      return sqlite3_value_type(values[column]) == SQLITE_NULL;
    };
    require(integer(0) == events_read_ && events_read_ < total_events_, "event");
    while (run_ < ids_.size() && events_read_ >= ids_[run_].events.first + ids_[run_].events.count)
      ++run_;
    require(run_ < ids_.size(), "event");
    const RunIds& ids = ids_[run_];
    Timeline& timeline = *runs_[run_].timeline;
    const auto event = id_at<EventId>(timeline.size());
    const Track& track = timeline.track(ids.tracks.local<TrackId>(integer(1), "event"));
    const Nanos start = integer(3);
    const Nanos duration = integer(4);
    const EventId parent = is_null(5) ? kNoEvent : ids.events.local<EventId>(integer(5), "event");
    require(
        track.events.contains(event) && is_time(start) && duration >= 0 && duration <= kMaxDuration,
        "event");
    require((parent == kNoEvent || parent < event) &&
                (event == *track.events.begin() || start >= *(timeline.events.start.end() - 1)),
            "event");
    total_duration_ += static_cast<double>(duration);
    require(total_duration_ <= static_cast<double>(kMaxTime), "event");

    OwnValues own;
    while (!own.full() && !is_null(8 + own.count)) own.push_back(integer(8 + own.count));
    timeline.events.symbol.push_back(ids.symbols.local<SymbolId>(integer(2), "event"));
    timeline.events.start.push_back(start);
    timeline.events.duration.push_back(duration);
    timeline.events.parent.push_back(parent);
    timeline.events.flags.push_back(static_cast<std::uint8_t>(integer(6)));
    timeline.events.args.push_back(
        timeline.args.add(ids.arg_sets.local<ArgSetId>(integer(7), "event"), own.span()));
    if (++events_read_ % 65536 == 0)
      progress_.advance(static_cast<double>(events_read_) / static_cast<double>(total_events_));
  }

  void read_counters() {
    std::vector<std::pair<Timeline*, std::size_t>> counters;
    each_row(
        "counter", "id", "process_id, name, series",
        [&](Timeline& timeline, const RunIds& ids, const Statement& row) {
          require(row.integer(0) == std::ssize(counters), "counter");
          counters.emplace_back(&timeline, timeline.counters.size());
          timeline.counters.push_back({ids.processes.local<ProcessId>(row.integer(2), "counter"),
                                       row.text(3), row.text(4)});
        });
    Statement row =
        database_.prepare("SELECT counter_id, offset_ns, value FROM counter_sample ORDER BY rowid");
    while (row.step()) {
      const auto id = static_cast<std::size_t>(row.integer(0));
      require(id < counters.size() && is_time(row.integer(1)) && std::isfinite(row.real(2)),
              "counter_sample");
      std::vector<Counter::Sample>& samples =
          counters[id].first->counters[counters[id].second].samples;
      require(samples.empty() || samples.back().time <= row.integer(1), "counter_sample");
      samples.push_back({row.integer(1), row.real(2)});
    }
  }

  const sqlite::Database& database_;
  std::vector<Run>& runs_;
  Progress& progress_;
  std::vector<RunIds> ids_;
  std::int64_t total_events_ = 0;
  std::int64_t events_read_ = 0;
  double total_duration_ = 0;
  std::size_t run_ = 0;  // That of the next event.
  std::exception_ptr failure_;
};

}  // namespace

void require(bool holds, std::string_view table) {
  if (!holds) throw Error("the table '" + std::string(table) + "' has an invalid or missing row");
}

void read_timelines(const sqlite::Database& database, std::vector<Run>& runs, Progress& progress) {
  Reader(database, runs, progress).read();
}

}  // namespace warpsight::db

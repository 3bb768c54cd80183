#include "storage/document/timeline_reader.h"

#include <cmath>
#include <string>

#include "storage/document/event_reader.h"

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

class Reader {
 public:
  Reader(const sqlite::Database& database, std::vector<Run>& runs)
      : database_(database), runs_(runs), ids_(runs.size()) {}

  void read(const WindowFinder* finder, Progress& progress) {
    read_lists();
    read_tracks();
    // A row takes more than 8 bytes, so a wrong count cannot make us set aside much memory.
    require(database_.integer("SELECT coalesce(max(rowid), -1) FROM event") == total_events_ - 1 &&
                static_cast<std::uintmax_t>(total_events_) < database_.stored_size() / 8,
            "event");
    read_events(database_, runs_, ids_, finder, progress);
    read_flows();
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

  void read_flows() {
    each_row("flow", "rowid", "name, from_id, to_id",
             [](Timeline& timeline, const RunIds& ids, const Statement& row) {
               const auto event_at = [&](int column) {
                 const auto event = ids.events.local<EventId>(row.integer(column), "flow");
                 return ids.part ? ids.part->find(event) : event;
               };
               const Flow flow{event_at(3), event_at(4), timeline.strings.intern(row.text(2))};
               if (flow.from != kNoEvent && flow.to != kNoEvent) timeline.flows.push_back(flow);
             });
  }

  void read_counters() {
    struct Place {
      Timeline* timeline;
      std::size_t counter;
      const RunIds* ids;
    };
    std::vector<Place> counters;
    each_row(
        "counter", "id", "process_id, name, series",
        [&](Timeline& timeline, const RunIds& ids, const Statement& row) {
          require(row.integer(0) == std::ssize(counters), "counter");
          counters.push_back({&timeline, timeline.counters.size(), &ids});
          timeline.counters.push_back({ids.processes.local<ProcessId>(row.integer(2), "counter"),
                                       row.text(3), row.text(4)});
        });
    Statement row =
        database_.prepare("SELECT counter_id, offset_ns, value FROM counter_sample ORDER BY rowid");
    while (row.step()) {
      const auto id = static_cast<std::size_t>(row.integer(0));
      require(id < counters.size() && is_time(row.integer(1)) && std::isfinite(row.real(2)),
              "counter_sample");
      const auto& [timeline, counter, ids] = counters[id];
      if (ids->part && !ids->part->window.contains(row.integer(1))) continue;
      std::vector<Counter::Sample>& samples = timeline->counters[counter].samples;
      require(samples.empty() || samples.back().time <= row.integer(1), "counter_sample");
      samples.push_back({row.integer(1), row.real(2)});
    }
  }

  const sqlite::Database& database_;
  std::vector<Run>& runs_;
  std::vector<RunIds> ids_;
  std::int64_t total_events_ = 0;
};

}  // namespace

void require(bool holds, std::string_view table) {
  if (!holds) throw Error("the table '" + std::string(table) + "' has an invalid or missing row");
}

void read_timelines(const sqlite::Database& database, std::vector<Run>& runs,
                    const WindowFinder* finder, Progress& progress) {
  Reader(database, runs).read(finder, progress);
}

}  // namespace warpsight::db

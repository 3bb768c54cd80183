#include "storage/document/timeline_reader.h"

#include <cmath>
#include <string>
#include <utility>

#include "storage/build/call_stacks.h"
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

  void read(std::int64_t version, const WindowFinder* finder, Progress& progress) {
    read_lists();
    read_tracks();
    // A row takes more than 8 bytes, so a wrong count cannot make us set aside much memory.
    require(database_.integer("SELECT coalesce(max(rowid), -1) FROM event") == total_events_ - 1 &&
                static_cast<std::uintmax_t>(total_events_) < database_.stored_size() / 8,
            "event");
    read_events(database_, runs_, ids_, finder, progress);
    read_flows();
    read_counters();
    if (version >= 2) {
      read_stacks();
      read_samples();
      read_allocations();
      read_dependencies();
    } else {
      for (Run& run : runs_) {
        if (run.timeline) read_call_stacks(*run.timeline);
      }
    }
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
               const Flow flow{ids.event(row.integer(3), "flow"), ids.event(row.integer(4), "flow"),
                               timeline.strings.intern(row.text(2))};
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

  void read_stacks() {
    each_row(
        "stack_frame", "id", "function, file, line",
        [](Timeline& timeline, RunIds& ids, const Statement& row) {
          ids.frames.add(row.integer(0), "stack_frame");
          const FrameId frame = timeline.stacks.intern({row.text(2), row.text(3), row.integer(4)});
          require(frame == static_cast<FrameId>(ids.frames.count - 1), "stack_frame");
        });
    each_row(
        "call_site", "id", "frame_id, parent_id",
        [](Timeline& timeline, RunIds& ids, const Statement& row) {
          // A parent must have been read already, which rules out cycles.
          const CallSite site{ids.frames.local<FrameId>(row.integer(2), "call_site"),
                              ids.call_site(row.maybe_integer(3), "call_site")};
          ids.call_sites.add(row.integer(0), "call_site");
          require(timeline.stacks.intern(site) == static_cast<CallSiteId>(ids.call_sites.count - 1),
                  "call_site");
        });
    each_row("arg_set WHERE call_site_id IS NOT NULL", "id", "call_site_id",
             [](Timeline& timeline, const RunIds& ids, const Statement& row) {
               const auto set = ids.arg_sets.local<ArgSetId>(row.integer(0), "arg_set");
               timeline.call_site_of_set.resize(index_of(set), kNoCallSite);
               timeline.call_site_of_set.push_back(ids.call_site(row.integer(2), "arg_set"));
             });
  }

  void read_samples() {
    static constexpr const char* kTable = "stack_sample";
    each_row(kTable, "rowid", "offset_ns, weight_ns, thread_id, call_site_id, is_waiting",
             [](Timeline& timeline, const RunIds& ids, const Statement& row) {
               const StackSample sample{row.integer(2), row.integer(3),
                                        ids.threads.local<ThreadId>(row.integer(4), kTable),
                                        ids.call_site(row.maybe_integer(5), kTable),
                                        row.integer(6) != 0};
               auto& samples = timeline.samples;
               require(is_possible(sample) &&
                           (samples.empty() || samples[samples.size() - 1].time <= sample.time),
                       kTable);
               if (!ids.part || ids.part->window.contains(sample.time)) samples.push_back(sample);
             });
  }

  void read_allocations() {
    static constexpr const char* kTable = "memory_allocation";
    each_row(kTable, "rowid",
             "device, thread_id, address, bytes, allocated_offset_ns, freed_offset_ns, op_id, "
             "call_site_id",
             [](Timeline& timeline, const RunIds& ids, const Statement& row) {
               const std::int64_t device = row.maybe_integer(2).value_or(Allocation::kHost);
               const Allocation allocation{
                   static_cast<std::int32_t>(device),
                   ids.threads.local<ThreadId>(row.integer(3), kTable),
                   static_cast<std::uint64_t>(row.integer(4)),
                   row.integer(5),
                   row.maybe_integer(6),
                   row.maybe_integer(7),
                   row.is_null(8) ? kNoEvent : ids.event(row.integer(8), kTable),
                   ids.call_site(row.maybe_integer(9), kTable)};
               auto& all = timeline.allocations;
               require(std::in_range<std::int32_t>(device) && is_possible(allocation) &&
                           (all.empty() || all[all.size() - 1].allocated <= allocation.allocated),
                       kTable);
               if (!ids.part || allocation.is_alive_in(ids.part->window)) all.push_back(allocation);
             });
  }

  void read_dependencies() {
    static constexpr const char* kTable = "event_dependency";
    each_row(kTable, "rowid", "from_id, to_id, kind, is_inferred",
             [](Timeline& timeline, const RunIds& ids, const Statement& row) {
               const EventId from = ids.event(row.integer(2), kTable);
               const EventId to = ids.event(row.integer(3), kTable);
               const std::optional<DependencyKind> kind = dependency_kind_named(row.bytes(4));
               require(kind.has_value(), kTable);
               if (from != kNoEvent && to != kNoEvent)
                 timeline.dependencies.push_back({from, to, *kind, row.integer(5) != 0});
             });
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

void read_timelines(const sqlite::Database& database, std::int64_t version, std::vector<Run>& runs,
                    const WindowFinder* finder, Progress& progress) {
  Reader(database, runs).read(version, finder, progress);
}

}  // namespace warpsight::db

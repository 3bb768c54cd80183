#include "storage/document/timeline_reader.h"

#include <cmath>
#include <string>
#include <utility>

#include "storage/build/call_stacks.h"
#include "storage/build/memory_marks.h"
#include "storage/document/event_reader.h"

namespace warpsight::db {
namespace {

// Only "%d" and "%%" may stand in a pattern, since the views hand it to printf().
bool is_pattern(std::string_view pattern) {
  for (std::size_t at = pattern.find('%'); at != std::string_view::npos;
       at = pattern.find('%', at + 2)) {
    if (at + 1 == pattern.size() || (pattern[at + 1] != 'd' && pattern[at + 1] != '%'))
      return false;
  }
  return pattern.starts_with('{') && pattern.ends_with('}');
}

// The file that is being read, and what has been read of it.
struct Loading {
  const sqlite::Database& database;
  std::vector<Run>& runs;
  std::vector<RunIds> ids;  // By run.
};

// The rows of a table that belongs to timelines, in the order of writing. Each getter takes the
// next of `columns`, so several may stand in one list in braces, but not among a function's
// arguments.
class TimelineRow {
 public:
  TimelineRow(Loading& file, const char* table, const std::string& columns, const char* where = "")
      : file_(file),
        table_(table),
        row_(file.database.prepare(
            "SELECT run_id, " + columns + " FROM " + table + where +
            (columns.starts_with("id,") ? " ORDER BY id" : " ORDER BY rowid"))) {}

  bool step() {
    if (!row_.step()) return false;
    column_ = 0;
    run_ = static_cast<std::size_t>(integer());
    require(run_ < file_.runs.size() && file_.runs[run_].timeline);
    return true;
  }
  Timeline& timeline() const { return *file_.runs[run_].timeline; }
  RunIds& ids() const { return file_.ids[run_]; }
  void require(bool holds) const { db::require(holds, table_); }

  std::int64_t integer() { return row_.integer(column_++); }
  std::optional<std::int64_t> maybe_integer() { return row_.maybe_integer(column_++); }
  std::string text() { return row_.text(column_++); }
  template <class Enum>
  Enum named(std::optional<Enum> (*find)(std::string_view)) {
    const std::optional<Enum> found = find(row_.bytes(column_++));
    require(found.has_value());
    return *found;
  }

  // Takes the row's own id, which must be the next of `taken`. Returns its position in the run.
  std::size_t add_id(FileIds& taken) {
    const std::int64_t id = integer();
    if (taken.count == 0) taken.first = id;
    require(id >= 0 && id < kMaxTime && id == taken.first + taken.count);
    return static_cast<std::size_t>(taken.count++);
  }
  // Takes the id of another row, and numbers it within the run.
  template <class Id>
  Id id_in(const FileIds& known) {
    return known.local<Id>(integer(), table_);
  }
  ProcessId process() { return id_in<ProcessId>(ids().processes); }
  ThreadId thread() { return id_in<ThreadId>(ids().threads); }
  CallSiteId call_site() { return skip_null() ? kNoCallSite : id_in<CallSiteId>(ids().call_sites); }
  // kNoEvent for an event that was not read.
  EventId event() {
    const auto in_whole = id_in<EventId>(ids().events);
    return ids().part ? ids().part->find(in_whole) : in_whole;
  }
  EventId maybe_event() { return skip_null() ? kNoEvent : event(); }

 private:
  bool skip_null() {
    const bool is_null = row_.is_null(column_);
    if (is_null) ++column_;
    return is_null;
  }

  Loading& file_;
  const char* table_;
  sqlite::Statement row_;
  int column_ = 0;
  std::size_t run_ = 0;
};

void read_lists(Loading& file) {
  for (TimelineRow row(file, "process", "id, key, name, labels, sort_index, device"); row.step();) {
    row.add_id(row.ids().processes);
    row.timeline().processes.push_back(
        {row.text(), row.text(), row.text(), row.integer(), row.maybe_integer()});
  }
  for (TimelineRow row(file, "thread", "id, process_id, key, name, sort_index"); row.step();) {
    row.add_id(row.ids().threads);
    row.timeline().threads.push_back({row.process(), row.text(), row.text(), row.integer()});
  }
  for (TimelineRow row(file, "symbol", "id, name, category, kind"); row.step();) {
    row.add_id(row.ids().symbols);
    StringPool& strings = row.timeline().strings;
    row.timeline().symbols.push_back(
        {strings.intern(row.text()), strings.intern(row.text()), row.named(kind_named)});
  }
}

void read_arg_sets(Loading& file) {
  for (TimelineRow row(file, "arg_set", "id, pattern"); row.step();) {
    const auto set = id_at<ArgSetId>(row.add_id(row.ids().arg_sets));
    const std::string pattern = row.text();
    row.require(is_pattern(pattern) && row.timeline().args.intern_set(pattern) == set);
  }
}

void read_tracks(Loading& file) {
  std::int64_t total = 0;
  for (TimelineRow row(file, "track", "id, thread_id, role, event_count"); row.step();) {
    row.add_id(row.ids().tracks);
    const ThreadId thread = row.thread();
    const TrackRole role = row.named(role_named);
    const std::int64_t count = row.integer();
    std::vector<Track>& tracks = row.timeline().tracks;
    FileIds& events = row.ids().events;
    row.require(tracks.empty() || role >= tracks.back().role);
    row.require(count > 0 && count < static_cast<std::int64_t>(kNoEvent) - events.count);
    if (events.count == 0) events.first = total;
    row.require(events.first + events.count == total);
    const auto first = static_cast<std::size_t>(events.count);
    tracks.push_back({thread, role, {first, first + static_cast<std::size_t>(count)}});
    events.count += count;
    total += count;
  }
  // A row takes more than 8 bytes, so a wrong count cannot make us set aside much memory.
  require(file.database.integer("SELECT coalesce(max(rowid), -1) FROM event") == total - 1 &&
              static_cast<std::uintmax_t>(total) < file.database.stored_size() / 8,
          "event");
}

void read_flows(Loading& file) {
  for (TimelineRow row(file, "flow", "from_id, to_id, name"); row.step();) {
    const Flow flow{row.event(), row.event(), row.timeline().strings.intern(row.text())};
    if (flow.from != kNoEvent && flow.to != kNoEvent) row.timeline().flows.push_back(flow);
  }
}

void read_counters(Loading& file) {
  struct Place {
    Timeline* timeline;
    std::size_t counter;
    const RunIds* ids;
  };
  std::vector<Place> counters;
  for (TimelineRow row(file, "counter", "id, process_id, name, series"); row.step();) {
    row.require(row.integer() == std::ssize(counters));
    counters.push_back({&row.timeline(), row.timeline().counters.size(), &row.ids()});
    row.timeline().counters.push_back({row.process(), row.text(), row.text()});
  }
  sqlite::Statement row = file.database.prepare(
      "SELECT counter_id, offset_ns, value FROM counter_sample ORDER BY rowid");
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

void read_stacks(Loading& file) {
  for (TimelineRow row(file, "stack_frame", "id, function, file, line"); row.step();) {
    const auto id = id_at<FrameId>(row.add_id(row.ids().frames));
    row.require(row.timeline().stacks.intern({row.text(), row.text(), row.integer()}) == id);
  }
  for (TimelineRow row(file, "call_site", "id, frame_id, parent_id"); row.step();) {
    const auto id = id_at<CallSiteId>(row.add_id(row.ids().call_sites));
    const CallSite site{row.id_in<FrameId>(row.ids().frames), row.call_site()};
    // A parent must have been read already, which rules out cycles.
    row.require(site.parent != id && row.timeline().stacks.intern(site) == id);
  }
}

void read_stacks_of_arg_sets(Loading& file) {
  for (TimelineRow row(file, "arg_set", "id, call_site_id", " WHERE call_site_id IS NOT NULL");
       row.step();) {
    std::vector<CallSiteId>& sites = row.timeline().call_site_of_set;
    sites.resize(index_of(row.id_in<ArgSetId>(row.ids().arg_sets)), kNoCallSite);
    sites.push_back(row.call_site());
  }
}

void read_samples(Loading& file) {
  TimelineRow row(file, "stack_sample",
                  "offset_ns, weight_ns, thread_id, call_site_id, is_waiting");
  while (row.step()) {
    const StackSample sample{row.integer(), row.integer(), row.thread(), row.call_site(),
                             row.integer() != 0};
    auto& all = row.timeline().samples;
    row.require(is_possible(sample) && (all.empty() || all[all.size() - 1].time <= sample.time));
    if (!row.ids().part || row.ids().part->window.contains(sample.time)) all.push_back(sample);
  }
}

void read_allocations(Loading& file) {
  TimelineRow row(file, "memory_allocation",
                  "device, thread_id, address, bytes, allocated_offset_ns, freed_offset_ns, op_id, "
                  "call_site_id, type");
  while (row.step()) {
    const std::int64_t device = row.maybe_integer().value_or(Allocation::kHost);
    const Allocation allocation{.device = static_cast<std::int32_t>(device),
                                .thread = row.thread(),
                                .address = static_cast<std::uint64_t>(row.integer()),
                                .bytes = row.integer(),
                                .allocated = row.maybe_integer(),
                                .freed = row.maybe_integer(),
                                .op = row.maybe_event(),
                                .call_site = row.call_site(),
                                .type = row.named(allocation_type_named)};
    auto& all = row.timeline().allocations;
    row.require(std::in_range<std::int32_t>(device) && is_possible(allocation));
    row.require(all.empty() || all[all.size() - 1].allocated <= allocation.allocated);
    if (!row.ids().part || allocation.is_alive_in(row.ids().part->window))
      all.push_back(allocation);
  }
}

void read_dependencies(Loading& file) {
  for (TimelineRow row(file, "event_dependency", "from_id, to_id, kind, is_inferred");
       row.step();) {
    const Dependency read{row.event(), row.event(), row.named(dependency_kind_named),
                          row.integer() != 0};
    if (read.from != kNoEvent && read.to != kNoEvent) row.timeline().dependencies.push_back(read);
  }
}

}  // namespace

void require(bool holds, std::string_view table) {
  if (!holds) throw Error("the table '" + std::string(table) + "' has an invalid or missing row");
}

std::vector<RunIds> read_timeline_outlines(const sqlite::Database& database, std::vector<Run>& runs,
                                           bool with_samples) {
  Loading file{database, runs, std::vector<RunIds>(runs.size())};
  read_lists(file);
  read_tracks(file);
  if (with_samples) {
    read_stacks(file);
    read_samples(file);
  }
  return std::move(file.ids);
}

void read_timelines(const sqlite::Database& database, std::int64_t version, std::vector<Run>& runs,
                    const WindowFinder* finder, Progress& progress) {
  Loading file{database, runs, std::vector<RunIds>(runs.size())};
  read_lists(file);
  read_arg_sets(file);
  read_tracks(file);
  read_events(database, runs, file.ids, finder, progress);
  read_flows(file);
  read_counters(file);
  if (version >= 2) {
    read_stacks(file);
    read_stacks_of_arg_sets(file);
    read_samples(file);
    read_allocations(file);
    read_dependencies(file);
  } else {
    for (Run& run : runs) {
      if (!run.timeline) continue;
      read_call_stacks(*run.timeline);
      Diagnostics saved_already;
      read_memory_marks(*run.timeline, saved_already);
    }
  }
}

}  // namespace warpsight::db

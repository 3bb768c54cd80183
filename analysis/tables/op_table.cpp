#include "analysis/tables/op_table.h"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <unordered_map>

#include "analysis/names/short_name.h"
#include "analysis/steps.h"
#include "analysis/tables/grouping.h"
#include "storage/model/merge_runs.h"
#include "storage/model/parallel.h"
#include "storage/model/progress.h"

namespace warpsight {
namespace {

using RowIndex = std::uint32_t;

std::uint64_t pair_key(std::size_t high, std::size_t low) {
  return std::uint64_t{high} << 32 | low;
}

bool owns_work(Kind kind) {
  return kind == Kind::Op || kind == Kind::Range;
}

// Whether a track's events spend their thread's time.
bool runs_on_cpu(TrackRole role) {
  return role == TrackRole::Host || role == TrackRole::Python || role == TrackRole::Overhead;
}

void add(MaybeNanos& sum, Nanos value) {
  sum = sum.value_or(0) + value;
}

// Sums a timeline into rows, by the rules in docs/numbers.md.
class Aggregator {
 public:
  Aggregator(const Timeline& timeline, GroupBy group_by)
      : timeline_(timeline), group_by_(group_by), grouping_(timeline, group_by) {
    for (const Track& track : timeline.tracks) {
      if (runs_on_cpu(track.role)) host_count_ = track.events.last;
      has_gpu_work_ |= track.role == TrackRole::Stream;
    }
  }

  std::vector<OpRow> rows(const std::stop_token& stop) && {
    name_symbols();
    trace_tree();
    for (const Track& track : timeline_.tracks) {
      throw_if_stopped(stop);
      if (track.role == TrackRole::Profiler) continue;
      for (const EventId event : track.events) add_event(event, track);
    }
    list_work();
    throw_if_stopped(stop);
    parallel_for(rows_.size(),
                 [this](std::size_t row) { finish_row(rows_[row], durations_[row]); });
    return std::move(rows_);
  }

 private:
  struct HostEvent {
    Nanos gpu_total = 0;
    EventId op = kNoEvent;  // The innermost op or range, itself included.
    RowIndex row : 30 = 0;
    RowIndex children : 2 = 0;  // Counted up to two.
  };

  // Symbols that differ only in their category or step number share a name.
  void name_symbols() {
    StringPool names;
    for (const Symbol& symbol : timeline_.symbols) {
      const std::string_view name = row_name(timeline_.strings[symbol.name]);
      name_of_symbol_.push_back(names.intern(static_cast<char>(symbol.kind) + std::string(name)));
    }
    ungrouped_row_.resize(names.size());
  }

  StringId name_of(EventId event) const {
    return name_of_symbol_[index_of(timeline_.events.symbol[event])];
  }
  bool is_host(EventId event) const { return index_of(event) < host_count_; }

  // Parents come before their children, so one pass down and one up visit the whole tree.
  void trace_tree() {
    host_ = Column<EventId, HostEvent>(host_count_);
    for (const EventId event : IdRange<EventId>{0, host_count_}) {
      const EventId parent = timeline_.parent(event);
      host_[event] = {.op = owns_work(timeline_.kind(event)) ? event
                            : parent == kNoEvent             ? kNoEvent
                                                             : host_[parent].op};
      if (parent != kNoEvent && host_[parent].children < 2) ++host_[parent].children;
    }
    for (std::size_t i = timeline_.size(); i-- > 0;) {
      const auto event = id_at<EventId>(i);
      const EventId parent = timeline_.parent(event);
      if (!is_host(parent)) continue;
      if (is_host(event)) {
        host_[parent].gpu_total += host_[event].gpu_total;
      } else if (is_gpu_work(timeline_.kind(event))) {
        host_[parent].gpu_total += timeline_.duration(event);
      }
    }
  }

  RowIndex row_of(EventId event, EventId op, const Track& track) {
    const StringId group =
        group_by_ == GroupBy::Name ? StringId{0} : grouping_.group_of(event, op, track);
    std::optional<RowIndex>& known =
        group == StringId{0} ? ungrouped_row_[index_of(name_of(event))]
                             : grouped_row_[pair_key(index_of(name_of(event)), index_of(group))];
    if (!known) {
      known = static_cast<RowIndex>(rows_.size());
      OpRow& row = rows_.emplace_back();
      row.name = row_name(timeline_.name(event));
      row.kind = timeline_.kind(event);
      row.group = grouping_.text(group);
      row.calls = 0;
      durations_.emplace_back();
    }
    return *known;
  }

  void add_event(EventId event, const Track& track) {
    const EventId parent = timeline_.parent(event);
    const EventId op = is_host(event)    ? host_[event].op
                       : is_host(parent) ? host_[parent].op
                                         : kNoEvent;
    const Nanos duration = timeline_.duration(event);
    const bool nested = is_host(event) && parent != kNoEvent;
    // An only child with its parent's name is the same call, dispatched again.
    const bool merges = nested && host_[parent].children == 1 && name_of(event) == name_of(parent);
    const RowIndex index = merges ? host_[parent].row : row_of(event, op, track);
    if (is_host(event)) host_[event].row = index & 0x3FFFFFFF;
    if (merges) return;

    OpRow& row = rows_[index];
    ++*row.calls;
    if (timeline_.has_flag(event, kInstant | kUntimed)) return;
    durations_[index].push_back(duration);
    add(is_on_gpu(track.role) ? row.gpu_total : row.cpu_total, duration);
    if (is_host(event)) {
      add(row.cpu_self, duration);
      if (nested) add(rows_[host_[parent].row].cpu_self, -duration);
      if (has_gpu_work_ && owns_work(row.kind)) add(row.gpu_total, host_[event].gpu_total);
    } else if (track.role == TrackRole::Stream) {
      add(row.gpu_self, duration);
      if (op == kNoEvent) return;
      Launched& launched = launched_[pair_key(host_[op].row, index)];
      ++launched.calls;
      launched.time += duration;
    }
  }

  void list_work() {
    std::vector<std::pair<std::uint64_t, Launched>> pairs(launched_.begin(), launched_.end());
    std::ranges::sort(pairs, {},
                      [](const auto& pair) { return std::pair(-pair.second.time, pair.first); });
    for (const auto& [key, launched] : pairs) {
      OpRow& op = rows_[key >> 32];
      OpRow& work = rows_[key & 0xFFFFFFFF];
      add(op.gpu_self, launched.time);
      op.work.push_back({work.name, work.kind, launched.calls, launched.time});
      if (work.launched_by.empty()) work.launched_by = op.name;
    }
  }

  void finish_row(OpRow& row, std::vector<Nanos>& durations) const {
    if (durations.empty()) return;
    // Children that cross each other can add up to more than their parent.
    if (row.cpu_self) row.cpu_self = std::max<Nanos>(0, *row.cpu_self);
    if (has_gpu_work_ && row.cpu_self && row.kind != Kind::Python) {
      add(row.gpu_self, 0);
      add(row.gpu_total, 0);
    }
    const auto middle = durations.begin() + std::ssize(durations) / 2;
    std::ranges::nth_element(durations, middle);
    const Nanos below =
        durations.size() % 2 == 0 ? *std::max_element(durations.begin(), middle) : *middle;
    row.median = (below + *middle + 1) / 2;
    row.min = *std::min_element(durations.begin(), middle + 1);
    row.max = *std::max_element(middle, durations.end());
  }

  struct Launched {
    std::int64_t calls = 0;
    Nanos time = 0;
  };

  const Timeline& timeline_;
  GroupBy group_by_;
  Grouping grouping_;
  std::size_t host_count_ = 0;  // Host tracks come first, so their events are those below this id.
  bool has_gpu_work_ = false;
  std::vector<StringId> name_of_symbol_;
  Column<EventId, HostEvent> host_;
  std::vector<std::optional<RowIndex>> ungrouped_row_;
  std::unordered_map<std::uint64_t, std::optional<RowIndex>> grouped_row_;
  std::unordered_map<std::uint64_t, Launched> launched_;  // By the op's row and the work's row.
  std::vector<OpRow> rows_;
  std::vector<std::vector<Nanos>> durations_;
};

std::vector<OpRow> printed_rows(const Run& run, GroupBy group_by) {
  std::vector<OpRow> rows;
  double size = 0;  // Every later sum is then safe from overflow.
  for (const SummaryRow& printed : run.summary.rows) {
    for (const auto& figure : {printed.calls, printed.cpu_self, printed.cpu_total, printed.gpu_self,
                               printed.gpu_total}) {
      size += std::abs(static_cast<double>(figure.value_or(0)));
    }
    if (size > static_cast<double>(kMaxTime))
      throw Error(run.source + ": its times add up to more than 146 years");
    OpRow& row = rows.emplace_back(OpRow{printed});
    row.group = group_by == GroupBy::Shape   ? row.shapes
                : group_by == GroupBy::Stack ? row.stack
                                             : "";
  }
  return rows;
}

void sum_totals(OpTable& table, const Run& run) {
  MaybeNanos gpu_time_of_ops;
  for (const OpRow& row : table.rows) {
    // Python frames cover the same time as the ops inside them.
    if (row.cpu_self && row.kind != Kind::Python) add(table.cpu_self, *row.cpu_self);
    if (row.gpu_self && is_gpu_work(row.kind)) add(table.gpu_time, *row.gpu_self);
    if (row.gpu_self && owns_work(row.kind)) add(gpu_time_of_ops, *row.gpu_self);
  }
  if (run.timeline) return;
  if (run.summary.cpu_self) table.cpu_self = run.summary.cpu_self;
  if (run.summary.gpu_time) table.gpu_time = run.summary.gpu_time;
  if (!table.gpu_time && gpu_time_of_ops > 0) table.gpu_time = gpu_time_of_ops;
}

}  // namespace

OpTable op_table(const Run& run, GroupBy group_by, const std::stop_token& stop) {
  OpTable table;
  table.rows =
      run.timeline ? Aggregator(*run.timeline, group_by).rows(stop) : printed_rows(run, group_by);
  sum_totals(table, run);

  // A printed GPU-side range has its whole span as "self" time, which must not head the table.
  const auto rank = [](const OpRow& row) {
    const Nanos gpu = row.kind == Kind::GpuRange ? 0 : row.gpu_self.value_or(0);
    const Nanos cpu = row.kind == Kind::Python ? 0 : row.cpu_self.value_or(0);
    return std::tuple(-gpu, -cpu, -row.gpu_total.value_or(0), -row.cpu_self.value_or(0),
                      -row.cpu_total.value_or(0), std::string_view(row.name), row.kind,
                      std::string_view(row.group));
  };
  std::vector<OpRow*> order;
  order.reserve(table.rows.size());
  for (OpRow& row : table.rows) order.push_back(&row);
  std::ranges::stable_sort(order, {}, [&](const OpRow* row) { return rank(*row); });
  std::vector<NameOfKind> names;
  names.reserve(order.size());
  for (const OpRow* row : order) names.push_back({row->name, row->kind});
  std::vector<std::string> shortened = short_names(names);
  std::vector<OpRow> sorted;
  sorted.reserve(order.size());
  for (OpRow* row : order) {
    row->short_name = std::move(shortened[sorted.size()]);
    sorted.push_back(std::move(*row));
  }
  table.rows = std::move(sorted);
  return table;
}

std::string_view row_name(std::string_view event_name) {
  return step_number(event_name) ? "ProfilerStep*" : event_name;
}

std::vector<EventId> events_of_row(const Timeline& timeline, std::string_view name, Kind kind) {
  std::vector<bool> matches;
  matches.reserve(timeline.symbols.size());
  for (const Symbol& symbol : timeline.symbols) {
    matches.push_back(symbol.kind == kind && row_name(timeline.strings[symbol.name]) == name);
  }
  std::vector<EventId> events;
  for (const EventId event : timeline.all_events()) {
    if (matches[index_of(timeline.events.symbol[event])] && !timeline.has_flag(event, kUntimed))
      events.push_back(event);
  }
  sort_by_merging_runs(events.begin(), events.end(),
                       [&](EventId a, EventId b) { return timeline.start(a) < timeline.start(b); });
  return events;
}

}  // namespace warpsight

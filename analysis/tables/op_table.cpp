#include "analysis/tables/op_table.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <unordered_set>

#include "analysis/index/walks.h"
#include "analysis/names/activities.h"
#include "analysis/names/kernel_classes.h"
#include "analysis/names/step_marks.h"
#include "analysis/tables/aggregator.h"
#include "analysis/tables/foreign_rows.h"
#include "analysis/tables/grouping.h"
#include "analysis/tables/row_order.h"
#include "base/merge_runs.h"
#include "base/progress.h"

namespace warpsight {
namespace {

void add(MaybeNanos& sum, Nanos value) {
  sum = sum.value_or(0) + value;
}

std::vector<OpRow> joined_by_class(std::vector<OpRow> rows) {
  std::vector<OpRow> classes;
  for (const OpRow& row : rows) {
    if (row.kind != Kind::Kernel) continue;
    const std::string name(kernel_class(row.short_name, row.name, row.kind));
    auto sum = std::ranges::find(classes, name, &OpRow::name);
    if (sum == classes.end()) sum = classes.insert(sum, OpRow{{name, Kind::Kernel, 0}, name});
    add_known(sum->calls, row.calls);
    if (row.gpu_self) add(sum->gpu_self, *row.gpu_self);
    sum->gpu_total = sum->gpu_self;
    sum->work.push_back(
        {row.name, row.kind, row.calls.value_or(0), row.gpu_self.value_or(0), row.short_name});
  }
  std::erase_if(rows, [](const OpRow& row) { return row.kind == Kind::Kernel; });
  rows.insert(rows.end(), classes.begin(), classes.end());
  return rows;
}

std::vector<OpRow> printed_rows(const Run& run, GroupBy group_by) {
  std::vector<OpRow> rows;
  double size = 0;  // Every later sum is then safe from overflow.
  const std::vector<SummaryRow> given = run.timeline ? sampled_rows(*run.timeline)
                                        : is_tree_of_rows(run) && group_by != GroupBy::Stack
                                            ? rows_joined_by_name(run.summary.rows)
                                            : run.summary.rows;
  for (const SummaryRow& printed : given) {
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
  std::vector<NameOfKind> names;
  names.reserve(rows.size());
  for (const OpRow& row : rows) names.push_back({row.name, row.kind});
  std::vector<std::string> shortened = short_names(names);
  for (std::size_t i = 0; i < rows.size(); ++i) rows[i].short_name = std::move(shortened[i]);
  return group_by == GroupBy::Class ? joined_by_class(std::move(rows)) : rows;
}

void sum_totals(OpTable& table, const Run& run, const TableSpec& spec) {
  MaybeNanos gpu_time_of_ops;
  for (const OpRow& row : table.rows) {
    // Python frames cover the same time as the ops inside them.
    if (row.cpu_self && row.kind != Kind::Python)
      add(table.cpu_self, is_wait(row.name, row.kind) ? 0 : *row.cpu_self);
    if (row.gpu_self && is_gpu_work(row.kind)) add(table.gpu_time, *row.gpu_self);
    if (row.gpu_self && owns_work(row.kind)) add(gpu_time_of_ops, *row.gpu_self);
  }
  if (spec.window) table.launched_time = gpu_time_of_ops;
  if (run.timeline) return;
  if (run.summary.cpu_self) table.cpu_self = run.summary.cpu_self;
  if (run.summary.gpu_time) table.gpu_time = run.summary.gpu_time;
  if (!table.gpu_time && gpu_time_of_ops > 0) table.gpu_time = gpu_time_of_ops;
}

std::vector<OpRow> sorted(std::vector<OpRow> rows) {
  std::vector<RowRank> ranks;
  ranks.reserve(rows.size());
  for (const OpRow& row : rows) {
    ranks.emplace_back(ranks.size(), row.kind,
                       RowRank::Times{row.gpu_self.value_or(0), row.cpu_self.value_or(0),
                                      row.gpu_total.value_or(0), row.cpu_total.value_or(0)},
                       row.name, row.group);
  }
  std::vector<OpRow> ordered;
  ordered.reserve(rows.size());
  for (const std::uint32_t row : largest_first(std::move(ranks)))
    ordered.push_back(std::move(rows[row]));
  return ordered;
}

}  // namespace

OpTable op_table(const Run& run, const TableSpec& spec, const std::stop_token& stop) {
  OpTable table;
  table.rows = run.timeline && !is_sampled_profile(run) ? aggregate(*run.timeline, spec, stop)
                                                        : sorted(printed_rows(run, spec.group_by));
  sum_totals(table, run, spec);
  return table;
}

OpTable op_table(const Run& run, GroupBy group_by, const std::stop_token& stop) {
  return op_table(run, TableSpec{group_by}, stop);
}

bool lacks_groups(const OpTable& table, GroupBy group_by) {
  return splits_rows(group_by) && !table.rows.empty() &&
         std::ranges::all_of(table.rows, [](const OpRow& row) { return row.group.empty(); });
}

std::string_view row_name(std::string_view event_name) {
  return step_number(event_name) ? kAnyProfilerStep : event_name;
}

std::vector<EventId> events_of_row(const Timeline& timeline, std::string_view name, Kind kind) {
  return events_of_rows(timeline, std::array{NameOfKind{name, kind}});
}

std::vector<EventId> events_of_rows(const Timeline& timeline, std::span<const NameOfKind> rows) {
  std::array<std::unordered_set<std::string_view>, kKinds.size()> wanted;
  for (const NameOfKind& row : rows) wanted[index_of(row.kind)].insert(row.name);
  const BySymbol<bool> matches(timeline, [&](std::string_view name, Kind kind) {
    return wanted[index_of(kind)].contains(row_name(name));
  });
  std::vector<EventId> events;
  for (const EventId event : timeline.all_events()) {
    if (matches[event] && !timeline.has_flag(event, kUntimed)) events.push_back(event);
  }
  sort_by_merging_runs(events.begin(), events.end(),
                       [&](EventId a, EventId b) { return timeline.start(a) < timeline.start(b); });
  return events;
}

}  // namespace warpsight

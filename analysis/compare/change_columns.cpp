#include "analysis/compare/change_columns.h"

#include <algorithm>

#include "analysis/compare/wording.h"
#include "analysis/units.h"

namespace warpsight {
namespace {

using Row = const RowChange&;

Cell calls_of(Row row, std::size_t side) {
  if (row.on(side)) return to_cell(row.on(side)->calls);
  return row.match == Match::Unknown || !row.on(1 - side)->calls ? Cell() : Cell(std::int64_t{0});
}

Cell call_counts(Row row) {
  const Cell before = calls_of(row, kBefore);
  const Cell after = calls_of(row, kAfter);
  if (before == after) return before == Cell() ? before : Cell(format_cell(before, Unit::Count));
  return format_cell(before, Unit::Count) + " → " + format_cell(after, Unit::Count);
}

Cell ratio_of(const MetricChange& change) {
  return change.after > 0 && !change.data_missing ? to_cell(change.ratio()) : Cell();
}

Cell verdict_of(const MetricChange& change) {
  return change.interval ? Cell(std::string(verdict_name(change.verdict))) : Cell();
}

Cell interval_end(const MetricChange& change, Nanos Interval::*end) {
  return change.interval ? Cell((*change.interval).*end) : Cell();
}

}  // namespace

std::vector<ColumnOf<RowChange>> change_columns() {
  return {
      {{"name", "Full name", Unit::Name}, [](Row row) { return Cell(row.name); }},
      {{"short_name", "What changed", Unit::Name}, [](Row row) { return Cell(row.short_name); }},
      {{"kind", "Kind"}, [](Row row) { return Cell(std::string(kind_name(row.kind))); }},
      {{"match", "Match"}, [](Row row) { return Cell(std::string(match_name(row.match))); }},
      {{"reason", "Reason"}, [](Row row) { return Cell(row.reason); }},
      {{"before_ns", "Before", Unit::Duration},
       [](Row row) { return row.before ? to_cell(row.time.before) : Cell(); }},
      {{"after_ns", "After", Unit::Duration},
       [](Row row) { return row.after ? to_cell(row.time.after) : Cell(); }},
      {{"delta_ns", "Change", Unit::Change}, [](Row row) { return to_cell(row.time.delta()); }},
      {{"step_before_ns", "Before", Unit::Duration},
       [](Row row) { return row.before ? to_cell(row.per_step.before) : Cell(); }},
      {{"step_after_ns", "After", Unit::Duration},
       [](Row row) { return row.after ? to_cell(row.per_step.after) : Cell(); }},
      {{"step_delta_ns", "Change", Unit::Change},
       [](Row row) { return to_cell(row.per_step.delta()); }},
      {{"ratio", "Ratio", Unit::Ratio}, [](Row row) { return ratio_of(row.ranked()); }},
      {{"interval_low_ns", "At least", Unit::Change},
       [](Row row) { return interval_end(row.ranked(), &Interval::begin); }},
      {{"interval_high_ns", "At most", Unit::Change},
       [](Row row) { return interval_end(row.ranked(), &Interval::end); }},
      {{"verdict", "Verdict"}, [](Row row) { return verdict_of(row.ranked()); }},
      {{"calls_before", "Calls before", Unit::Count},
       [](Row row) { return calls_of(row, kBefore); }},
      {{"calls_after", "Calls after", Unit::Count}, [](Row row) { return calls_of(row, kAfter); }},
  };
}

std::vector<ColumnOf<RowChange>> columns_to_show(const RowChanges& rows, const std::string& what,
                                                 bool sortable) {
  std::vector<ColumnOf<RowChange>> all = change_columns();
  all.push_back({{"why", "Match"}, [](Row row) { return Cell(describe_match(row)); }});
  if (!sortable) all.push_back({{"calls", "Calls", Unit::Count}, call_counts});
  const std::string per = !rows.empty() && rows[0].by_step ? "step_" : "";
  std::vector<std::string> keys = {
      "short_name", per + "before_ns", per + "after_ns", per + "delta_ns",
      "ratio",      "verdict",         "calls",          "why"};
  const auto is_plain = [](Row row) { return row.reason == "same name" && row.children.empty(); };
  if (std::ranges::all_of(rows, is_plain)) keys.pop_back();
  if (sortable) keys.insert(keys.end(), {"calls_before", "calls_after"});
  std::vector<ColumnOf<RowChange>> shown = pick(all, keys);
  shown[0].heading.title = what;
  return without_empty(std::move(shown), rows);
}

Grid metrics_grid(const Comparison& comparison) {
  using Key = const MetricKey&;
  const auto of = [&comparison](MetricKey key) -> const MetricChange& {
    return comparison.metric(key);
  };
  const std::vector<ColumnOf<MetricKey>> columns = {
      {{"metric", "Metric"}, [](Key key) { return Cell(std::string(metric_title(key))); }},
      {{"before", "Before", Unit::Duration}, [&](Key key) { return to_cell(of(key).before); }},
      {{"after", "After", Unit::Duration}, [&](Key key) { return to_cell(of(key).after); }},
      {{"change", "Change", Unit::Change}, [&](Key key) { return to_cell(of(key).delta()); }},
      {{"ratio", "Ratio", Unit::Ratio}, [&](Key key) { return ratio_of(of(key)); }},
      {{"interval", "95 % interval", Unit::Share},
       [&](Key key) { return text_or_unknown(describe_interval(of(key))); }},
      {{"verdict", "Verdict"},
       [&](Key key) {
         return of(key).delta() ? Cell(std::string(verdict_name(of(key).verdict))) : Cell();
       }},
  };
  std::vector<MetricKey> keys;
  for (const MetricKey key : kMetricKeys) {
    if (of(key).before || of(key).after) keys.push_back(key);
  }
  return to_grid(without_empty(columns, keys), keys);
}

}  // namespace warpsight

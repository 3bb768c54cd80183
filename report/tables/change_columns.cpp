#include "report/tables/change_columns.h"

#include <algorithm>

#include "analysis/compare/wording.h"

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

Cell times_per_call(Row row) {
  // The calls of a row that joins other ops or kernels are not calls of one thing.
  const bool is_one_thing = row.match == Match::Same || row.match == Match::Variant;
  return is_one_thing && row.calls_differ() ? Cell(before_and_after(row.per_call())) : Cell();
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
      {{"call_before_ns", "Before", Unit::Duration},
       [](Row row) { return to_cell(row.per_call().before); }},
      {{"call_after_ns", "After", Unit::Duration},
       [](Row row) { return to_cell(row.per_call().after); }},
  };
}

std::vector<ColumnOf<RowChange>> columns_to_show(const RowChanges& rows, const std::string& what,
                                                 bool sortable) {
  std::vector<ColumnOf<RowChange>> all = change_columns();
  all.push_back({{"why", "Match"}, [](Row row) { return Cell(describe_match(row)); }});
  if (!sortable) all.push_back({{"calls", "Calls", Unit::Count}, call_counts});
  all.push_back({{"path", "Path"}, [](Row row) {
                   return row.is_on_path() ? Cell(std::string(*row.is_on_path() ? "on" : "off"))
                                           : Cell();
                 }});
  all.push_back({{"per_call", "Per call", Unit::Count}, times_per_call});
  const std::string per = !rows.empty() && rows[0].by_step ? "step_" : "";
  std::vector<std::string> keys = {"short_name",     per + "before_ns", per + "after_ns",
                                   per + "delta_ns", "ratio",           "verdict",
                                   "calls",          "per_call",        "why"};
  const auto is_plain = [](Row row) {
    return row.reason == kSameClass || (row.reason == kSameName && row.children.empty());
  };
  if (std::ranges::all_of(rows, is_plain)) keys.pop_back();
  if (std::ranges::any_of(rows, [](Row row) { return row.is_on_path() == false; }))
    keys.insert(std::ranges::find(keys, "verdict"), "path");
  if (sortable) keys.insert(keys.end(), {"calls_before", "calls_after"});
  std::vector<ColumnOf<RowChange>> shown = pick(all, keys);
  shown[0].heading.title = what;
  return without_empty(std::move(shown), rows);
}

Grid metrics_grid(const Comparison& comparison) {
  using Figure = const TitledChange&;
  const std::vector<ColumnOf<TitledChange>> columns = {
      {{"metric", "Metric"}, [](Figure of) { return Cell(of.title); }},
      {{"before", "Before", Unit::Duration}, [](Figure of) { return to_cell(of.change->before); }},
      {{"after", "After", Unit::Duration}, [](Figure of) { return to_cell(of.change->after); }},
      {{"change", "Change", Unit::Change}, [](Figure of) { return to_cell(of.change->delta()); }},
      {{"ratio", "Ratio", Unit::Ratio}, [](Figure of) { return ratio_of(*of.change); }},
      {{"interval", "95 % interval", Unit::Share},
       [](Figure of) { return text_or_unknown(describe_interval(*of.change)); }},
      {{"tokens", "Tokens a second", Unit::Count},
       [](Figure of) { return text_or_unknown(of.rates); }},
      {{"verdict", "Verdict"},
       [](Figure of) {
         if (!of.change->delta()) return Cell();
         return Cell(std::string(of.change->data_missing ? "not comparable"
                                                         : verdict_name(of.change->verdict)));
       }},
  };
  const std::vector<TitledChange> figures = figures_to_show(comparison);
  return to_grid(without_empty(columns, figures), figures);
}

}  // namespace warpsight

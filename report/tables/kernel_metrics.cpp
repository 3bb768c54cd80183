#include "report/tables/kernel_metrics.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "analysis/kernels/ncu_command.h"
#include "analysis/names/decoration.h"

namespace warpsight {
namespace {

std::string plain_name(std::string_view kernel) {
  return std::string(without_decoration(demangle(kernel)).text);
}

struct Readings {
  const Run* run;
  std::vector<const Metric*> launches;
};

// With several launches, the one in the middle stands for them, between the lowest and the highest.
std::vector<Cell> row_of(Readings readings) {
  std::vector<const Metric*>& all = readings.launches;
  std::ranges::stable_sort(all, {}, [](const Metric* metric) { return metric->value; });
  const Metric& middle = *all[(all.size() - 1) / 2];
  const bool varies = all.front()->text != all.back()->text;
  return {middle.name,
          middle.text,
          varies ? Cell(all.front()->text + " to " + all.back()->text) : Cell(),
          std::ssize(all),
          text_or_unknown(middle.section),
          readings.run->label,
          to_cell(middle.value),
          text_or_unknown(middle.unit)};
}

}  // namespace

KernelMetrics::KernelMetrics(std::vector<RunPtr> runs) : runs_(std::move(runs)) {
  for (const RunPtr& run : runs_) {
    std::map<std::string_view, std::vector<const Metric*>> by_kernel;
    for (const Metric& metric : run->metrics) {
      if (!metric.kernel.empty()) by_kernel[metric.kernel].push_back(&metric);
    }
    for (auto& [kernel, metrics] : by_kernel) {
      by_function_.emplace(function_name(kernel).text,
                           Source{run.get(), plain_name(kernel), short_name(kernel, Kind::Kernel),
                                  std::move(metrics)});
    }
  }
}

KernelMetrics::Found KernelMetrics::of(std::string_view kernel) const {
  Found found{{{{"name", "Metric", Unit::Name},
                {"text", "Value", Unit::Name},
                {"range", "Range", Unit::Name},
                {"launches", "Launches", Unit::Count},
                {"section", "Section", Unit::Name},
                {"source", "From", Unit::Name},
                {"value", "Number", Unit::Number},
                {"unit", "Unit"}}}};
  enum NameMatch { kOther, kFunction, kShortName, kFullName };
  const std::string function = function_name(kernel).text;
  const std::string plain = plain_name(kernel);
  const std::string shortened = short_name(kernel, Kind::Kernel);
  const auto match_of = [&](const Source& source) {
    if (source.name == plain) return kFullName;
    if (source.name == function || plain == function) return kFunction;
    return source.short_name == shortened ? kShortName : kOther;
  };
  const auto [first, last] = by_function_.equal_range(function);
  std::map<const Run*, NameMatch> best;
  for (auto at = first; at != last; ++at)
    best[at->second.run] = std::max(best[at->second.run], match_of(at->second));
  std::map<std::tuple<const Run*, std::string_view, std::string_view>, std::size_t> places;
  std::vector<Readings> rows;
  NameMatch worst = kFullName;
  for (auto at = first; at != last; ++at) {
    const Source& source = at->second;
    const NameMatch match = match_of(source);
    if (match == kOther || match != best[source.run]) continue;
    worst = std::min(worst, match);
    for (const Metric* metric : source.metrics) {
      const auto [place, is_new] =
          places.try_emplace({source.run, metric->section, metric->name}, rows.size());
      if (is_new) rows.push_back({source.run});
      rows[place->second].launches.push_back(metric);
    }
  }
  for (Readings& readings : rows) found.grid.rows.push_back(row_of(std::move(readings)));
  found.note =
      by_function_.empty() ? "No metrics: add the output of Nsight Compute or nvprof."
      : rows.empty()       ? "No metrics: those that were added are of other kernels."
      : worst == kFunction
          ? "Matched by the function's name alone, so these may be of another instance of it."
      : worst == kShortName
          ? "Matched by function, functor and data type, since the tools spell names differently."
          : "";
  return found;
}

Grid metrics_for_people(const Grid& metrics) {
  Grid grid{.rows = std::vector<std::vector<Cell>>(metrics.rows.size())};
  for (std::size_t column = 0; metrics.headings[column].key != "value"; ++column) {
    const auto is_news = [&](const std::vector<Cell>& row) {
      return column < 2 || row[column] != metrics.rows[0][column] ||
             (metrics.headings[column].key != "source" && row[column] != Cell() &&
              row[column] != Cell(std::int64_t{1}));
    };
    if (std::ranges::none_of(metrics.rows, is_news)) continue;
    grid.headings.push_back(metrics.headings[column]);
    for (std::size_t row = 0; row < grid.rows.size(); ++row)
      grid.rows[row].push_back(metrics.rows[row][column]);
  }
  return grid;
}

OpTable with_measured_kernels(OpTable table, const Run& run) {
  std::set<std::string_view> measured;
  for (const Metric& metric : run.metrics) measured.insert(metric.kernel);
  measured.erase("");
  for (const OpRow& row : table.rows) {
    if (row.kind == Kind::Kernel) measured.erase(row.name);
  }
  std::vector<NameOfKind> names;
  names.reserve(measured.size());
  for (const std::string_view name : measured) names.push_back({name, Kind::Kernel});
  const std::vector<std::string> shortened = short_names(names);
  for (std::size_t i = 0; i < names.size(); ++i)
    table.rows.push_back({{std::string(names[i].name), Kind::Kernel}, shortened[i]});
  return table;
}

}  // namespace warpsight

#include <algorithm>
#include <cctype>

#include <fmt/format.h>

#include "analysis/compare/rows.h"
#include "app/workflow/reports/json_reports.h"
#include "app/workflow/reports/page.h"

namespace warpsight {
namespace {

constexpr std::size_t kRowsForPeople = 10;

std::string labels_of(const std::vector<AnalysedRunPtr>& runs) {
  const std::string& first = runs[0]->run->label;
  return runs.size() == 1 ? first : fmt::format("{} and {} more", first, runs.size() - 1);
}

Grid metrics_grid(const Comparison& comparison) {
  Grid grid{{{"metric", "Metric"},
             {"before", "Before", Unit::Duration},
             {"after", "After", Unit::Duration},
             {"change", "Change", Unit::Change},
             {"ratio", "Ratio", Unit::Ratio},
             {"verdict", "Verdict"}}};
  for (const MetricKey key : kMetricKeys) {
    const MetricChange& change = comparison.metric(key);
    if (!change.before && !change.after) continue;
    grid.rows.push_back({std::string(metric_title(key)), to_cell(change.before),
                         to_cell(change.after), to_cell(change.delta()),
                         change.after > 0 ? to_cell(change.ratio()) : Cell(),
                         std::string(verdict_name(change.verdict))});
  }
  return grid;
}

// Ops and kernels hold the same GPU time, so they get a table each.
void add_rows(Page& page, const Comparison& comparison, bool gpu_work, std::size_t limit) {
  std::vector<RowChange> rows;
  std::size_t changed = 0;
  for (const RowChange& row : comparison.rows) {
    if (is_gpu_work(row.kind) != gpu_work || row.time.delta().value_or(0) == 0) continue;
    if (++changed <= limit) rows.push_back(row);
  }
  if (rows.empty()) return;
  auto columns = pick(
      change_columns(comparison.measure),
      {"short_name", "before_ns", "after_ns", "delta_ns", "ratio", "calls_before", "calls_after"});
  columns[0].heading.title = gpu_work ? "Kernel or copy" : "Op or call";
  page.table(to_grid(columns, rows));
  if (changed > rows.size())
    page.paragraph(fmt::format("The {} largest of {} changes.", rows.size(), changed));
}

}  // namespace

std::string diff_report(const Sides& sides, const Comparison& comparison,
                        const ReportOptions& options) {
  const std::size_t limit = options.row_limit(kRowsForPeople);
  if (options.format == OutputFormat::Json) return diff_json(sides, comparison, limit);
  if (options.format == OutputFormat::Csv) {
    Grid grid = to_grid(change_columns(comparison.measure), comparison.rows);
    grid.rows.resize(std::min(limit, grid.rows.size()));
    return grid_as_csv(grid);
  }
  Page page(options);
  std::string verdict(verdict_name(comparison.verdict));
  verdict[0] = static_cast<char>(std::toupper(verdict[0]));
  page.heading(verdict + ": " + headline_sentence(comparison));
  page.paragraph(
      fmt::format("Before: {}. After: {}.", labels_of(sides.before), labels_of(sides.after)));
  page.paragraph(evidence_sentence(comparison));
  for (const Comparison::Warning& warning : comparison.warnings)
    page.paragraph(fmt::format("Warning: {}. {}", warning.title, warning.message));
  if (const Grid metrics = metrics_grid(comparison); !metrics.rows.empty()) page.table(metrics);
  if (const std::string parts = explanation_sentence(comparison); !parts.empty())
    page.paragraph(parts);
  add_rows(page, comparison, false, limit);
  add_rows(page, comparison, true, limit);
  return page.text();
}

}  // namespace warpsight

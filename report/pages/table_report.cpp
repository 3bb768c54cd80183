#include <algorithm>

#include <fmt/ranges.h>

#include "analysis/run/notes.h"
#include "base/units.h"
#include "report/pages/json_reports.h"
#include "report/pages/page.h"
#include "report/tables/op_columns.h"
#include "report/tables/torch_table.h"

namespace warpsight {
namespace {

constexpr std::size_t kRowsForPeople = 30;

std::vector<ColumnOf<OpRow>> chosen_columns(const OpTable& table, const ReportOptions& options) {
  return options.columns.empty() ? op_columns(table) : pick(op_columns(table), options.columns);
}

std::string tables_as_csv(const std::vector<IndexedRun>& runs, const ReportOptions& options) {
  Grid all{{{"run"}, {"label"}}};
  for (const ColumnOf<OpRow>& column : chosen_columns({}, options))
    all.headings.push_back(column.heading);
  for (const IndexedRun& run : runs) {
    for (std::vector<Cell>& row :
         to_grid(chosen_columns(run.analysed.table, options), run.analysed.table.rows).rows) {
      row.insert(row.begin(), {static_cast<std::int64_t>(run.index), run.analysed.run->label});
      all.rows.push_back(std::move(row));
    }
  }
  return grid_as_csv(all);
}

void add_table(Page& page, const IndexedRun& run, std::size_t row_count,
               const ReportOptions& options) {
  const OpTable& table = run.analysed.table;
  page.heading(run.analysed.run->label);
  if (table.rows.empty()) {
    const bool has_more =
        !run.analysed.run->measurements.empty() || !run.analysed.run->metrics.empty();
    return page.paragraph(has_more ? "No rows. 'warpsight info' shows its measurements and metrics."
                                   : "No rows.");
  }
  const std::vector<std::string> keys = {"short_name",
                                         "group",
                                         "kind",
                                         "calls",
                                         "gpu_self_ns",
                                         "gpu_share",
                                         "gpu_total_ns",
                                         "cpu_self_ns",
                                         "cpu_total_ns",
                                         "median_ns",
                                         "max_ns",
                                         "cpu_memory_self_bytes",
                                         "gpu_memory_self_bytes",
                                         "bytes",
                                         "bytes_per_second",
                                         "flops",
                                         "shapes"};
  page.table(to_grid(options.columns.empty()
                         ? without_empty(pick(op_columns(table), keys), table.rows)
                         : chosen_columns(table, options),
                     table.rows));
  std::vector<std::string> footer;
  if (table.gpu_time) footer.push_back("GPU time: " + format_duration(*table.gpu_time) + ".");
  if (table.cpu_self) footer.push_back("Self CPU time: " + format_duration(*table.cpu_self) + ".");
  if (table.rows.size() < row_count)
    footer.push_back(
        fmt::format("{} of {} rows; --limit N shows more.", table.rows.size(), row_count));
  if (!footer.empty()) page.paragraph(fmt::format("{}", fmt::join(footer, " ")));
  for (const std::string& note : printed_table_notes(*run.analysed.run))
    page.paragraph("Note: " + note);
}

}  // namespace

std::string table_report(std::vector<IndexedRun> runs, const ReportOptions& options) {
  Page page(options);
  std::string torch;
  for (IndexedRun& run : runs) {
    std::vector<OpRow>& rows = run.analysed.table.rows;
    const std::size_t row_count = rows.size();
    // PyTorch itself prints 100 rows.
    rows.resize(
        std::min(row_count,
                 options.row_limit(options.format == OutputFormat::Torch ? 100 : kRowsForPeople)));
    if (options.format == OutputFormat::Torch) {
      if (runs.size() > 1)
        torch += (torch.empty() ? "" : "\n") + printable(run.analysed.run->label) + "\n";
      torch += torch_table(run.analysed.table);
    } else if (options.format == OutputFormat::Text || options.format == OutputFormat::Markdown) {
      add_table(page, run, row_count, options);
    }
  }
  if (options.format == OutputFormat::Json) return table_json(runs);
  if (options.format == OutputFormat::Csv) return tables_as_csv(runs, options);
  return options.format == OutputFormat::Torch ? torch : page.text();
}

}  // namespace warpsight

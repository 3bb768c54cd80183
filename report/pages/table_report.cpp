#include <algorithm>
#include <span>

#include <fmt/ranges.h>

#include "analysis/graphs/join.h"
#include "analysis/names/library_frames.h"
#include "analysis/run/notes.h"
#include "base/units.h"
#include "report/pages/json_reports.h"
#include "report/tables/grid_text.h"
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

void add_op_table(Document& page, const Run& run, const OpTable& table) {
  const ReportOptions& options = page.options();
  page.heading(run.label, block::Level::Page);
  const auto first =
      std::span(table.rows).first(std::min(table.rows.size(), options.row_limit(kRowsForPeople)));
  std::vector<OpRow> rows(first.begin(), first.end());
  for (OpRow& row : rows) {
    for (std::string* stack : {&row.group, &row.stack}) {
      if (stack->find('\n') != std::string::npos) *stack = stack_summary(*stack);
    }
  }
  if (rows.empty()) {
    const bool has_more = !run.measurements.empty() || !run.metrics.empty();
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
  page.table(to_grid(options.columns.empty() ? without_empty(pick(op_columns(table), keys), rows)
                                             : chosen_columns(table, options),
                     rows));
  std::vector<std::string> footer;
  if (table.gpu_time) footer.push_back("GPU time: " + format_duration(*table.gpu_time) + ".");
  if (table.cpu_self) footer.push_back("Self CPU time: " + format_duration(*table.cpu_self) + ".");
  if (rows.size() < table.rows.size())
    footer.push_back(
        fmt::format("{} of {} rows; --limit N shows more.", rows.size(), table.rows.size()));
  page.paragraph(fmt::format("{}", fmt::join(footer, " ")));
  for (const std::string& note : printed_table_notes(run)) page.paragraph("Note: " + note);
  if (const std::string note = replay_note(run); !note.empty()) page.paragraph(note);
}

}  // namespace

Document grid_document(std::string_view title, Grid grid, const ReportOptions& options) {
  Document page(options);
  page.heading(title, block::Level::Page);
  grid.rows.resize(std::min(grid.rows.size(), options.row_limit(SIZE_MAX)));
  page.table(std::move(grid), 100);
  return page;
}

std::string table_report(std::vector<IndexedRun> runs, const ReportOptions& options) {
  if (options.format == OutputFormat::Text || options.format == OutputFormat::Markdown ||
      options.format == OutputFormat::Html) {
    Document page(options);
    for (const IndexedRun& run : runs) add_op_table(page, *run.analysed.run, run.analysed.table);
    return printed(page);
  }
  for (IndexedRun& run : runs) {
    std::vector<OpRow>& rows = run.analysed.table.rows;
    rows.resize(std::min(rows.size(), options.row_limit(100)));  // PyTorch itself prints 100.
  }
  if (options.format == OutputFormat::Json) return table_json(runs);
  if (options.format == OutputFormat::Csv) return tables_as_csv(runs, options);
  std::string torch;
  for (const IndexedRun& run : runs) {
    if (runs.size() > 1)
      torch += (torch.empty() ? "" : "\n") + printable(run.analysed.run->label) + "\n";
    torch += torch_table(run.analysed.table);
  }
  return torch;
}

}  // namespace warpsight

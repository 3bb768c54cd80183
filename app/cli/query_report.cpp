#include "app/cli/query_report.h"

#include <fmt/core.h>

#include "app/engine/sql.h"
#include "report/pages/json_reports.h"
#include "report/tables/grid_text.h"

namespace warpsight {

db::QueryLimits query_limits(const ReportOptions& options) {
  return {.rows = options.row_limit(1000)};
}

std::string query_report(db::QueryResult result, const ReportOptions& options) {
  const bool has_more_rows = result.has_more_rows;
  const Grid grid = query_grid(std::move(result));
  if (options.format == OutputFormat::Json) return query_json(grid);
  if (options.format == OutputFormat::Csv) return grid_as_csv(grid);
  Document page(options);
  page.table(grid, grid.headings.size() == 1 ? SIZE_MAX : 100);
  if (has_more_rows)
    page.paragraph(fmt::format("The first {} rows; --limit N shows more.", grid.rows.size()));
  return printed(page);
}

}  // namespace warpsight

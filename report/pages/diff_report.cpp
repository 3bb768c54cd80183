#include "report/pages/diff_report.h"

#include <algorithm>

#include <fmt/format.h>

#include "analysis/compare/wording.h"
#include "base/units.h"
#include "report/pages/page.h"
#include "report/tables/change_columns.h"

namespace warpsight {
namespace {

std::string as_text(const Comparison& comparison, const ReportOptions& options) {
  constexpr std::size_t kWidestText = 76;
  Page page(options);
  page.heading(verdict_title(comparison) + ": " + headline_sentence(comparison));
  page.paragraph(fmt::format("Before: {}. After: {}.", side_title(comparison.sides[kBefore]),
                             side_title(comparison.sides[kAfter])));
  page.paragraph(evidence_sentence(comparison));
  for (const Comparison::Warning& warning : comparison.warnings)
    page.paragraph(fmt::format("Warning: {}. {}", warning.title, warning.message));
  if (const Grid metrics = metrics_grid(comparison); !metrics.rows.empty()) page.table(metrics);
  for (const std::string& text : {explanation_sentence(comparison), remarks_sentence(comparison)}) {
    if (!text.empty()) page.paragraph(text);
  }
  // Rows of different programs are noise, unless they were asked for.
  if (comparison.is_unrelated && !options.limit) return page.text();
  const std::vector<ChangeList> lists = change_lists(comparison);
  if (lists.empty())
    page.paragraph(comparison.by_step ? "No row has changed in the steady steps."
                                      : "No row has changed.");
  std::size_t limit = options.row_limit(10);
  for (const ChangeList& list : lists) {
    page.heading(list.title);
    page.table(list.grid(limit), kWidestText);
    if (!list.note(limit).empty()) page.paragraph(list.note(limit));
    limit = options.row_limit(5);
  }
  return page.text();
}

// The verdict and one short table, with the rest folded.
std::string as_markdown(const Comparison& comparison, const ReportOptions& options) {
  constexpr std::size_t kOpenRows = 5;
  std::string out = fmt::format("### {}: {}\n\n{}\n", verdict_title(comparison),
                                markdown_text(headline_sentence(comparison)),
                                markdown_text(evidence_sentence(comparison)));
  for (const Comparison::Warning& warning : comparison.warnings)
    out += fmt::format("\n> **{}.** {}\n", markdown_text(warning.title),
                       markdown_text(warning.message));
  if (const Grid metrics = metrics_grid(comparison); !metrics.rows.empty())
    out += "\n" + grid_as_markdown(metrics);
  if (const std::string parts = explanation_sentence(comparison); !parts.empty())
    out += "\n" + markdown_text(parts) + "\n";
  const std::vector<Remark> remarks = remarks_on(comparison);
  if (!remarks.empty()) out += '\n';
  for (const Remark& remark : remarks)
    out +=
        fmt::format("- {}{}\n", markdown_code(elide(remark.name, 100)), markdown_text(remark.rest));

  const std::size_t limit = options.row_limit(20);
  const std::vector<ChangeList> lists = change_lists(comparison);
  for (const ChangeList& list : lists) {
    const std::size_t shown = &list == lists.data() && !comparison.is_unrelated ? kOpenRows : 0;
    if (shown > 0) {
      out += fmt::format("\n**{}**\n\n{}", list.title,
                         grid_as_markdown(list.grid(std::min(limit, kOpenRows))));
      if (std::min(limit, list.rows.size()) <= kOpenRows) continue;
    }
    const std::string note = list.note(limit);
    out += fmt::format("\n<details>\n<summary>{}: {}</summary>\n\n{}{}\n</details>\n", list.title,
                       format_count(static_cast<std::int64_t>(list.rows.size() - shown),
                                    shown > 0 ? "more change" : "change"),
                       grid_as_markdown(list.grid(limit, shown)),
                       note.empty() ? "" : "\n" + note + "\n");
  }
  return out + fmt::format("\nBefore: {}. After: {}.\n",
                           markdown_code(side_title(comparison.sides[kBefore])),
                           markdown_code(side_title(comparison.sides[kAfter])));
}

}  // namespace

Grid ChangeList::grid(std::size_t limit, std::size_t skipped) const {
  RowChanges first;
  first.reserve(std::min(limit, rows.size()));
  for (std::size_t i = skipped; i < std::min(limit, rows.size()); ++i) first.push_back(*rows[i]);
  return to_grid(columns_to_show(first, noun), first);
}

std::string ChangeList::note(std::size_t limit) const {
  return rows.size() <= limit ? ""
                              : fmt::format("The {} largest of {} changes.", limit, rows.size());
}

std::vector<ChangeList> change_lists(const Comparison& comparison) {
  std::vector<ChangeList> lists;
  const auto add = [&](const RowChanges& rows, RowMeasure measure, const char* by,
                       const char* noun) {
    ChangeList list{measure_title(measure, comparison.by_step) + by, noun};
    for (const RowChange& row : rows) {
      if (row.ranked().delta().value_or(0) != 0 || row.match == Match::Unknown)
        list.rows.push_back(&row);
    }
    if (!list.rows.empty()) lists.push_back(std::move(list));
  };
  const bool on_gpu = comparison.measure == RowMeasure::GpuSelf;
  add(comparison.ops, comparison.measure, on_gpu ? ", by op" : ", by outermost op", "Op");
  add(comparison.kernels, comparison.measure, ", by kernel", "Kernel or copy");
  if (comparison.classes.size() > 1)
    add(comparison.classes, comparison.measure, ", by class", "Class");
  add(comparison.host, comparison.host_measure(), "",
      comparison.measure == RowMeasure::Median ? "Benchmark" : "Op or call");
  return lists;
}

std::string diff_report(const Comparison& comparison, const ReportOptions& options) {
  if (options.format == OutputFormat::Json) return diff_json(comparison, options.row_limit(0));
  if (options.format == OutputFormat::Markdown) return as_markdown(comparison, options);
  if (options.format != OutputFormat::Csv) return as_text(comparison, options);
  Grid grid = to_grid(change_columns(), comparison.rows);
  grid.rows.resize(std::min(options.row_limit(0), grid.rows.size()));
  return grid_as_csv(grid);
}

}  // namespace warpsight

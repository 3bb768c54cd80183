#include "report/pages/diff_report.h"

#include <algorithm>
#include <ranges>
#include <vector>

#include <fmt/core.h>

#include "analysis/compare/wording.h"
#include "base/units.h"
#include "report/charts/comparison_charts.h"
#include "report/pages/ci_reports.h"
#include "report/pages/memory_report.h"
#include "report/tables/change_columns.h"
#include "report/tables/grid_text.h"

namespace warpsight {
namespace {

// The rows of one list that changed.
struct ChangeList {
  std::string title;  // "GPU time per step, by op"
  std::string noun;   // "Op"
  std::vector<const RowChange*> rows;
};

// The list that best explains the change comes first. None is empty.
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
  add(comparison.layers, comparison.measure, ", by layer", "Layer");
  add(comparison.kernels, comparison.measure, ", by kernel", "Kernel or copy");
  if (comparison.classes.size() > 1)
    add(comparison.classes, comparison.measure, ", by class", "Class");
  add(comparison.host, comparison.host_measure(), "",
      comparison.measure == RowMeasure::Median ? "Benchmark" : "Op or call");
  return lists;
}

// The first `limit` rows, less the first `skipped`.
void add_changes(Document& page, const ChangeList& list, std::size_t skipped, std::size_t limit) {
  RowChanges shown;
  for (std::size_t i = skipped; i < std::min(limit, list.rows.size()); ++i)
    shown.push_back(*list.rows[i]);
  page.table(to_grid(columns_to_show(shown, list.noun), shown), 76);
}

void add_count_of_changes(Document& page, const ChangeList& list, std::size_t limit) {
  if (list.rows.size() > limit)
    page.paragraph(fmt::format("The {}largest of {} changes.",
                               limit == 1 ? "" : fmt::format("{} ", limit), list.rows.size()),
                   Ink::Quiet);
}

// For a terminal and a picture, which cannot fold.
void add_open_lists(Document& page, const Comparison& comparison) {
  // Rows of different programs are noise, unless they were asked for.
  if (comparison.is_unrelated && !page.options().limit) return;
  const std::vector<ChangeList> lists = change_lists(comparison);
  if (lists.empty())
    page.paragraph(comparison.by_step ? "No row has changed in the steady steps."
                                      : "No row has changed.");
  std::size_t limit = page.options().row_limit(10);
  for (const ChangeList& list : lists) {
    page.heading(list.title, block::Level::Caption);
    add_changes(page, list, 0, limit);
    add_count_of_changes(page, list, limit);
    if (page.options().format == OutputFormat::Png) break;
    limit = page.options().row_limit(5);
  }
}

// One short table, with the rest folded.
void add_folded_lists(Document& page, const Comparison& comparison, std::size_t open_rows,
                      std::size_t limit) {
  const std::vector<ChangeList> lists = change_lists(comparison);
  for (const ChangeList& list : lists) {
    const std::size_t shown = &list == lists.data() && !comparison.is_unrelated ? open_rows : 0;
    if (shown > 0) {
      page.heading(list.title, block::Level::Caption);
      add_changes(page, list, 0, std::min(limit, shown));
      if (std::min(limit, list.rows.size()) <= shown) continue;
    }
    Document rest(page.options());
    add_changes(rest, list, shown, limit);
    add_count_of_changes(rest, list, limit);
    const std::string count = format_count(static_cast<std::int64_t>(list.rows.size() - shown),
                                           shown > 0 ? "more change" : "change");
    page.add({block::Fold{{{list.title + ": " + count}}, rest.blocks()}});
  }
}

void add_sides(Document& page, const Comparison& comparison) {
  const auto quiet = [](std::string text, Face face = Face::Plain) {
    return Phrase{std::move(text), face, Ink::Quiet};
  };
  page.add({block::Paragraph{
      {quiet("Before: "), quiet(side_title(comparison.sides[kBefore]), Face::Code),
       quiet(". After: "), quiet(side_title(comparison.sides[kAfter]), Face::Code), quiet(".")}}});
}

void add_reasons(Document& page, const Comparison& comparison) {
  page.paragraph(evidence_sentence(comparison));
  for (const Comparison::Warning& warning : comparison.warnings)
    page.add({block::Warning{warning.title, warning.message}});
  if (Grid metrics = metrics_grid(comparison); !metrics.rows.empty())
    page.table(std::move(metrics));
  page.paragraph(explanation_sentence(comparison));
  const std::size_t longest_name = page.options().format == OutputFormat::Text ? SIZE_MAX : 100;
  block::List remarks;
  for (const Remark& remark : remarks_on(comparison))
    remarks.items.push_back({{elide(remark.name, longest_name), Face::Code}, {remark.rest}});
  if (!remarks.items.empty()) page.add({std::move(remarks)});
  page.paragraph(path_sentence(comparison));
}

void add_comparison_charts(Document& page, const Comparison& comparison) {
  constexpr std::size_t kSteps = 8;
  page.charts({[&](double width) { return parts_waterfall(comparison, width, kSteps); },
               [&](double width) { return rows_waterfall(comparison, width, kSteps); }});
  page.charts({[&](double width) { return samples_chart(comparison, width); }});
  page.charts({[&](double width) {
    return comparison.matching ? matched_steps_chart(*comparison.matching, width)
                               : paired_bars(first_rows(comparison.main_rows(), 12), width);
  }});
}

void add_closer_look(Document& page, const Matching& matching, const RowChange& row, bool is_open) {
  const RowDetail detail = detail_of(matching, row);
  Document look(page.options());
  look.charts({[&](double width) { return overlaid_histograms(detail, width / 2, 160); }});
  Grid launch{
      {{"setting", "Launch"}, {"before", "Before", Unit::Name}, {"after", "After", Unit::Name}}};
  for (const RowDetail::Setting& setting : detail.launch) {
    if (setting.has_changed())
      launch.rows.push_back({std::string(setting.title), text_or_unknown(setting.values[kBefore]),
                             text_or_unknown(setting.values[kAfter])});
  }
  if (!launch.rows.empty()) {
    look.table(std::move(launch));
  } else if (!detail.launch.empty()) {
    look.paragraph("The launch has not changed.", Ink::Quiet);
  }
  for (const std::size_t side : kSides) {
    for (const RowChange::Member& member : row.members[side]) {
      look.add(
          {block::Paragraph{{{side == kBefore ? "Before: " : "After: ", Face::Plain, Ink::Quiet},
                             {*member.name, Face::Code, Ink::Quiet}}}});
    }
  }
  const Nanos change = row.ranked().delta().value_or(0);
  page.add({block::Fold{
      {{row.short_name, Face::Code}, {" " + format_change(change), Face::Plain, ink_of(change)}},
      look.blocks(),
      is_open}});
}

void add_closer_looks(Document& page, const Comparison& comparison) {
  const RowChanges& finest = comparison.kernels.empty() ? comparison.host : comparison.kernels;
  for (const RowChange* row : first_rows(finest, comparison.matching ? 5 : 0)) {
    if (row->ranked().delta().value_or(0) == 0) break;
    if (row == &finest[0]) page.heading("The largest changes, call by call");
    add_closer_look(page, *comparison.matching, *row, row == &finest[0]);
  }
}

}  // namespace

Document comparison_document(const Comparison& comparison, const ReportOptions& options) {
  Document page(options);
  if (comparison.memory && comparison.memory->is_of_snapshots) {
    add_memory_change(page, *comparison.memory);
    add_sides(page, comparison);
    return page;
  }
  const Ink ink = comparison.verdict == Verdict::Faster   ? Ink::Faster
                  : comparison.verdict == Verdict::Slower ? Ink::Slower
                                                          : Ink::Text;
  page.add({block::Title{
      {{verdict_title(comparison) + ": ", Face::Plain, ink}, {headline_sentence(comparison)}},
      block::Level::Page}});
  // In a pull request, the names of the files matter least.
  const bool is_markdown = options.format == OutputFormat::Markdown;
  if (!is_markdown) add_sides(page, comparison);
  add_reasons(page, comparison);
  if (comparison.memory) add_memory_change(page, *comparison.memory);
  add_comparison_charts(page, comparison);
  if (is_markdown) {
    add_folded_lists(page, comparison, 5, options.row_limit(20));
    add_sides(page, comparison);
  } else if (options.format == OutputFormat::Html) {
    add_folded_lists(page, comparison, 12, options.row_limit(200));
    add_closer_looks(page, comparison);
  } else {
    add_open_lists(page, comparison);
  }
  return page;
}

std::string diff_report(const Comparison& comparison, const ReportOptions& options) {
  if (options.format == OutputFormat::Json) return diff_json(comparison, options.row_limit(0));
  if (options.format == OutputFormat::Summary) return summary_json(comparison);
  if (options.format == OutputFormat::Bencher || options.format == OutputFormat::BencherV0)
    return bencher_json(comparison, options.benchmark,
                        options.format == OutputFormat::Bencher ? 1 : 0);
  if (options.format == OutputFormat::GithubBenchmark)
    return github_benchmark_json(comparison, options.benchmark);
  if (options.format != OutputFormat::Csv) return printed(comparison_document(comparison, options));
  const std::size_t count = std::min(options.row_limit(0), comparison.rows.size());
  return grid_as_csv(to_grid(change_columns(), comparison.rows | std::views::take(count)));
}

}  // namespace warpsight

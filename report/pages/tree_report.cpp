#include "report/pages/tree_report.h"

#include <algorithm>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "analysis/names/library_frames.h"
#include "analysis/python/python_index.h"
#include "base/statistics.h"
#include "base/units.h"
#include "report/charts/flame_chart.h"
#include "report/document/document.h"
#include "report/pages/json_values.h"
#include "report/tables/call_tree_columns.h"
#include "report/tables/grid_text.h"

namespace warpsight {
namespace {

// A library's frame that only hands its time on to one other frame of that library.
bool only_passes_on(const CallTree& tree, CallTree::Index node) {
  const auto library_at = [&tree](CallTree::Index at) {
    const NameId name = tree[at].name;
    const bool is_frame = name != kNoName && tree.names().kind(name) == Kind::Python;
    return is_frame ? library_of(parse_frame(tree.names().name(name))) : "";
  };
  const CallTree::Index callee = tree[node].first_child;
  return tree[node].child_count > 0 && !library_at(node).empty() &&
         library_at(node) == library_at(callee) &&
         tree.weight(callee) >= tree.weight(node) - tree.weight(node) / 10;
}

// The least weight at which no more than `most` nodes show.
Nanos least_weight(const CallTree& tree, std::size_t most) {
  std::vector<Nanos> weights;
  for (CallTree::Index node = 1; node < tree.size(); ++node) {
    if (!only_passes_on(tree, node)) weights.push_back(tree.weight(node));
  }
  if (weights.size() <= most) return 0;
  const auto cut = weights.begin() + static_cast<std::ptrdiff_t>(most);
  std::ranges::nth_element(weights, cut, std::greater());
  return *cut;
}

// Indented with dots, since Markdown and HTML drop leading spaces.
Grid outline_of(const CallTree& tree, std::size_t most) {
  constexpr std::size_t kDeepestIndent = 30;
  const Nanos least = least_weight(tree, most);
  std::vector<CallTree::Index> shown;
  std::vector<std::size_t> depths;
  std::vector<std::pair<CallTree::Index, std::size_t>> waiting = {{CallTree::kRoot, 0}};
  while (!waiting.empty() && shown.size() < most) {
    const auto [node, depth] = waiting.back();
    waiting.pop_back();
    const bool shows = node != CallTree::kRoot && !only_passes_on(tree, node);
    if (shows) shown.push_back(node);
    if (shows) depths.push_back(depth);
    for (CallTree::Index i = tree[node].child_count; i-- > 0;) {
      const CallTree::Index child = tree[node].first_child + i;
      // Of a chain of equals that is longer than the limit, the start is better than nothing.
      if (tree.weight(child) > least ||
          (i == 0 && tree.weight(child) == least && least == tree.weight(1)))
        waiting.emplace_back(child, depth + (shows ? 1 : 0));
    }
  }
  Grid grid = to_grid(call_tree_columns(tree), shown);
  for (std::size_t i = 0; i < shown.size(); ++i) {
    std::string indent;
    for (std::size_t level = 0; level < std::min(depths[i], kDeepestIndent); ++level)
      indent += "· ";
    std::get<std::string>(grid.rows[i][0]).insert(0, indent);
  }
  return grid;
}

}  // namespace

std::string tree_report(const Run& run, const CallTree& tree, const ReportOptions& options) {
  if (options.format == OutputFormat::Json || options.format == OutputFormat::Csv) {
    Grid grid = call_tree_grid(tree);
    grid.rows.resize(std::min(grid.rows.size(), options.row_limit(0)));
    if (options.format == OutputFormat::Csv) return grid_as_csv(grid);
    Json report = new_report();
    report["label"] = run.label;
    report["total_ns"] = tree.weight(CallTree::kRoot);
    report["nodes"] = json_of(grid);
    return print(report);
  }
  Document page(options);
  page.heading(fmt::format("{}: {} of {}", run.label, format_duration(tree.weight(CallTree::kRoot)),
                           measure_name(tree.spec())),
               block::Level::Page);
  if (tree.spec().by_samples) {
    const PythonIndex index(*run.timeline);
    std::int64_t asleep = -std::ssize(index.working_threads());
    for (const ThreadId thread : IdRange<ThreadId>{0, run.timeline->threads.size()})
      asleep += index.samples_of(thread).empty() ? 0 : 1;
    if (asleep > 0)
      page.paragraph("Left out, since they mostly sleep: " + format_count(asleep, "thread") + ".",
                     Ink::Quiet);
  }
  page.charts({[&tree](double width) {
    return flame_chart(flame_tree(tree), CallTree::kRoot, "", width);
  }});
  Grid outline = outline_of(tree, options.row_limit(40));
  const std::size_t count = outline.rows.size();
  if (count > 0) page.table(std::move(outline), 110);
  if (tree.size() == 1) page.paragraph("No call that matches has any such time.");
  if (count + 1 < tree.size()) {
    page.paragraph(fmt::format("{} of {} nodes, without library frames that only pass their time "
                               "on. --limit N shows more.",
                               count, format_count(static_cast<std::int64_t>(tree.size() - 1))),
                   Ink::Quiet);
  }
  return printed(page);
}

}  // namespace warpsight

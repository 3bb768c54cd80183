#include "report/pages/path_report.h"

#include <algorithm>
#include <map>

#include <fmt/ranges.h>

#include "base/units.h"
#include "report/charts/time_charts.h"
#include "report/pages/json_values.h"
#include "report/tables/grid_text.h"
#include "report/tables/overview_grids.h"
#include "report/tables/path_grids.h"

namespace warpsight {
namespace {

std::string subject_of(const DependencyGraph& graph) {
  return graph.job ? format_count(std::ssize(graph.runs), "rank")
                   : graph.measured().analysed->run->label;
}

Grid first_of(Grid grid, std::size_t count) {
  grid.rows.resize(std::min(grid.rows.size(), count));
  return grid;
}

void add_path_table(Document& page, std::string_view title, Grid grid, std::size_t usual_rows) {
  if (grid.rows.empty()) return;
  const std::size_t all = grid.rows.size();
  const std::size_t shown = std::min(all, page.options().row_limit(usual_rows));
  page.heading(title);
  page.table(for_people(first_of(std::move(grid), shown)), 64);
  if (shown < all)
    page.paragraph(fmt::format("{} of {} rows. --limit N shows more.", shown, all), Ink::Quiet);
}

std::vector<PathRow> rows_on_path(std::vector<PathRow> rows) {
  std::erase_if(rows, [](const PathRow& row) { return row.time == 0; });
  return rows;
}

// The large rows that a table of time would have the reader work on for nothing.
std::vector<PathRow> rows_off_path(const CriticalPath& path) {
  const auto off_path = [](const PathRow& row) { return row.total.value_or(row.time) - row.time; };
  // Ranks run the same code, so what one of them has on the path is worth changing for all.
  std::map<std::string_view, Nanos> on_path;
  for (const PathRow& row : path.rows) on_path[row.name] += row.time;
  std::vector<PathRow> rows = path.rows;
  std::erase_if(rows, [&](const PathRow& row) {
    return !row.kind || on_path[row.name] > path.step_time / 50 ||
           off_path(row) <= std::max(row.time, path.step_time / 100);
  });
  std::ranges::stable_sort(rows, std::greater(), off_path);
  return rows;
}

Json json_of_graph(const DependencyGraph& graph) {
  Json report = new_report();
  report["labels"] = Json::array();
  for (const GraphRun& run : graph.runs) report["labels"].push_back(run.analysed->run->label);
  report["steps"] = graph.measured().focus.steps;
  report["includes_pauses"] = graph.measured().focus.has_pauses;
  report["step_time_ns"] = graph.step_time();
  report["backward_edges"] = graph.backward_edges;
  report["broken_cycles"] = graph.broken_cycles;
  return report;
}

std::string path_json(const CriticalPath& path, std::size_t limit) {
  Json report = json_of_graph(*path.graph);
  report["headline"] = path_headline(path);
  report["bound"] = bound_code(limit_of(path.parts).bound);
  report["limits"] = path_notes(path);
  report["inferred_edges"] = path.inferred_edges;
  report["parts"] = json_of(path_part_grid(path.parts, path.step_time));
  for (const auto& [key, rows] : {std::pair("rows", &path.rows),
                                  {"ops", &path.ops},
                                  {"layers", &path.layers},
                                  {"ranks", &path.ranks}})
    report[key] = json_of(first_of(path_row_grid(path, *rows, ""), limit));
  report["waits"] = json_of(first_of(path_wait_grid(path), limit));
  return print(report);
}

}  // namespace

std::vector<std::string> path_notes(const CriticalPath& path) {
  std::vector<std::string> notes = graph_limits(*path.graph);
  if (path.inferred_edges > 0) {
    notes.push_back(fmt::format(
        "Of the path's {} between threads, streams and ranks, {} inferred from times.",
        format_count(std::ssize(path.chain.crossings), "crossing"),
        format_count(path.inferred_edges) + (path.inferred_edges == 1 ? " is" : " are")));
  }
  return notes;
}

Document path_document(const CriticalPath& path, const ReportOptions& options) {
  Document page(options);
  page.heading("Critical path of " + subject_of(*path.graph), block::Level::Page);
  page.paragraph(path_headline(path));
  for (const std::string& note : path_notes(path)) page.paragraph(note, Ink::Quiet);
  page.charts({[&](double width) { return split_bar(parts_of(path.parts), width); }});
  page.table(for_people(path_part_grid(path.parts, path.step_time)));
  add_path_table(page, "By rank", path_row_grid(path, path.ranks, "Rank"), 8);
  add_path_table(page, "By kernel, call and function",
                 path_row_grid(path, rows_on_path(path.rows), "Name"), 12);
  if (path.graph->measured().has_launches &&
      path.parts[index_of(PathPart::Compute)] > path.step_time / 20)
    add_path_table(page, "By op", path_row_grid(path, rows_on_path(path.ops), "Op"), 8);
  add_path_table(page, "By layer, without the layers inside",
                 path_row_grid(path, rows_on_path(path.layers), "Layer"), 8);
  add_path_table(page, "Waits for other streams, on the path", path_wait_grid(path), 5);
  add_path_table(page, "Mostly off the path, so faster would gain little",
                 path_row_grid(path, rows_off_path(path), "Name"), 5);
  return page;
}

std::string path_report(const CriticalPath& path, const ReportOptions& options) {
  if (options.format == OutputFormat::Json) return path_json(path, options.row_limit(0));
  if (options.format == OutputFormat::Csv)
    return grid_as_csv(first_of(path_row_grid(path, path.rows, ""), options.row_limit(0)));
  return printed(path_document(path, options));
}

Document prediction_document(const Prediction& prediction, const ReportOptions& options) {
  Document page(options);
  page.heading(fmt::format("What if, in {}: {}", subject_of(*prediction.graph),
                           fmt::join(prediction.changes, "; ")),
               block::Level::Page);
  page.paragraph(prediction_headline(prediction));
  page.charts({[&](double width) { return split_bar(parts_of(prediction.parts), width); }});
  Grid parts = for_people(path_part_grid(prediction.parts, prediction.predicted));
  for (Heading& heading : parts.headings) {
    if (heading.key == "ns") heading.title = "Predicted";
  }
  if (!parts.rows.empty()) page.table(std::move(parts));
  page.heading("Assumptions");
  for (const std::string& assumption : prediction.assumptions) page.paragraph(assumption);
  return page;
}

// None of its keys is one that a reader takes for a measurement.
std::string prediction_report(const Prediction& prediction, const ReportOptions& options) {
  const std::string bound(bound_code(prediction.limit.bound));
  if (options.format == OutputFormat::Csv) {
    return grid_as_csv(
        {{{"changes"},
          time_column("step_time"),
          time_column("predicted"),
          time_column("predicted_low"),
          time_column("predicted_high"),
          {"bound"}},
         {{fmt::to_string(fmt::join(prediction.changes, "; ")), prediction.step_time,
           prediction.predicted, prediction.range.begin, prediction.range.end, bound}}});
  }
  if (options.format != OutputFormat::Json)
    return printed(prediction_document(prediction, options));
  Json report = json_of_graph(*prediction.graph);
  report["headline"] = prediction_headline(prediction);
  report["changes"] = prediction.changes;
  report["predicted_ns"] = prediction.predicted;
  report["range_ns"] = {prediction.range.begin, prediction.range.end};
  report["gain_ns"] = prediction.gain();
  report["matched_ns"] = json_of(time_of_targets(*prediction.graph, prediction.question));
  report["bound"] = bound;
  report["assumptions"] = prediction.assumptions;
  report["predicted_parts"] = json_of(path_part_grid(prediction.parts, prediction.predicted));
  return print(report);
}

}  // namespace warpsight

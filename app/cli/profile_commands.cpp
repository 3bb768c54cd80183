// The commands that read one profile, and print or write it.

#include <filesystem>

#include <fmt/core.h>

#include "analysis/findings/citations.h"
#include "app/cli/chosen_runs.h"
#include "app/cli/commands.h"
#include "app/cli/host.h"
#include "app/cli/report_option.h"
#include "app/engine/analysis_views.h"
#include "app/engine/job_files.h"
#include "app/engine/open.h"
#include "app/engine/query_in_place.h"
#include "app/engine/save.h"
#include "app/engine/session.h"
#include "app/engine/sql.h"
#include "app/engine/stored_results.h"
#include "base/units.h"
#include "report/pages/analyze_report.h"
#include "report/pages/json_reports.h"
#include "report/pages/kernel_report.h"
#include "report/tables/grid_text.h"
#include "report/tables/op_columns.h"

namespace warpsight::cli {
namespace {

ChosenRuns load_chosen(const Options& options, Console& console) {
  return choose_runs(load_runs(options.inputs, console, options.scope), options.run, options,
                     console);
}

// Empty unless the input is a saved file with results that still hold.
std::vector<IndexedRun> stored_runs(const Options& options, Console& console) {
  if (console.host() != nullptr) return {};  // It keeps the runs, and the file may have changed.
  std::vector<AnalysedRun> stored =
      stored_results(options.inputs, options.scope, console.progress());
  if (stored.empty()) return {};
  std::vector<RunPtr> outlines;
  outlines.reserve(stored.size());
  for (const AnalysedRun& each : stored) outlines.push_back(each.run);
  const ChosenRuns chosen = choose_runs(std::move(outlines), options.run, options, console);
  std::vector<IndexedRun> runs;
  for (std::size_t i = chosen.first_index; runs.size() < chosen.runs.size(); ++i)
    runs.push_back({i, std::move(stored[i])});
  return runs;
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

}  // namespace

int info_command(const Options& options, Console& console) {
  Session session;
  std::vector<IndexedRun> runs = stored_runs(options, console);
  const ChosenRuns chosen = runs.empty() ? load_chosen(options, console) : ChosenRuns();
  for (const RunPtr& run : chosen.runs) {
    AnalysedRun analysed = *session.analysed(run, console.progress().stop_token());
    analysed.steps = steps_of(analysed, options.scope.step_range);
    runs.push_back({chosen.first_index + runs.size(), std::move(analysed)});
  }
  console.print(info_report(runs, options.report));
  return kDone;
}

int table_command(const Options& options, Console& console) {
  // Mistakes in the options are found before a long load.
  const RowChoice choice{options.kinds, NameFilter(options.filter)};
  if (OpTable empty; !options.sort.empty()) sort_rows(empty, options.sort);
  ReportOptions report = options.report;
  report.columns = column_keys(report.columns);
  std::vector<IndexedRun> runs;
  if (options.group_by == GroupBy::Name) runs = stored_runs(options, console);
  const ChosenRuns chosen = runs.empty() ? load_chosen(options, console) : ChosenRuns();
  for (const RunPtr& run : chosen.runs) {
    OpTable table = op_table(*run, options.group_by, console.progress().stop_token());
    if (lacks_groups(table, options.group_by)) {
      console.say("warpsight: warning: " + run->source +
                  ": it does not record what --by asks for, so rows are by name only");
    }
    runs.push_back({chosen.first_index + runs.size(), {run, std::move(table)}});
  }
  for (IndexedRun& run : runs) {
    OpTable& table = run.analysed.table;
    std::erase_if(table.rows, [&](const OpRow& row) { return !choice.accepts(row); });
    if (!options.sort.empty()) sort_rows(table, options.sort);
  }
  console.print(table_report(std::move(runs), report));
  return kDone;
}

int kernel_command(const Options& options, Console& console) {
  const NameFilter filter(options.filter);
  check_report_files(options);
  std::vector<RunPtr> measured;
  for (const std::string& file : options.metrics) {
    const std::vector<RunPtr> added = open_metrics(file, console.progress());
    measured.insert(measured.end(), added.begin(), added.end());
  }
  const std::vector<RunPtr> runs =
      load_runs(options.inputs, console, {.captured = options.scope.captured});
  measured.insert(measured.end(), runs.begin(), runs.end());
  const ChosenRuns chosen = choose_runs(runs, options.run, options, console);
  print_and_save(options, console, [&](const ReportOptions& as) {
    return kernel_report(
        find_kernels(chosen.runs, chosen.first_index, filter, options.scope, measured, as), as);
  });
  return kDone;
}

int analyze_command(const Options& options, Console& console) {
  check_report_files(options);
  std::optional<Overview> stored;
  if (console.host() == nullptr && options.report.limit.value_or(0) <= Citations::kMostGaps)
    stored = stored_overview(options.inputs, options.scope, console.progress());
  const ChosenRuns chosen =
      stored ? choose_runs({stored->analysed->run}, options.run, options, console)
             : load_chosen(options, console);
  const auto profile =
      stored ? std::make_shared<const ProfileOverview>(ProfileOverview{{std::move(*stored)}})
             : Session().overview(chosen.runs, options.scope.step_range,
                                  console.progress().stop_token());
  print_and_save(options, console, [&](const ReportOptions& as) {
    return analyze_report(*profile, chosen.first_index, as);
  });
  return kDone;
}

int sql_command(const Options& options, Console& console) {
  const db::QueryLimits limits{.rows = options.report.row_limit(1000)};
  if (std::ranges::count(options.inputs, "-") == 0) console.cancel_on_interrupt();
  std::optional<AnsweredInPlace> in_place;
  if (!options.run && console.host() == nullptr)
    in_place =
        query_in_place(options.inputs, options.scope, options.query, limits, console.progress());
  db::QueryResult result;
  if (in_place) {
    choose_runs(std::move(in_place->outlines), {}, options, console);
    result = std::move(in_place->result);
  } else {
    const std::vector<RunPtr> runs = load_chosen(options, console).runs;
    const std::string& range = options.scope.step_range;
    RunQueries* kept =
        console.host() != nullptr && range.empty() ? console.host()->queries_on(runs) : nullptr;
    result = kept != nullptr
                 ? kept->run(options.query, console.progress(), limits)
                 : RunQueries(runs, range).run(options.query, console.progress(), limits);
  }
  console.print(query_report(std::move(result), options.report));
  return kDone;
}

int write_command(const Options& options, Console& console) {
  for (const std::string& input : options.inputs) {
    refuse_overwriting(input, options.output);
    for (const std::filesystem::path& file : documents_read_for(input))
      refuse_overwriting(file, options.output);
  }
  for (const std::string& input : options.scope.captured) refuse_overwriting(input, options.output);
  options.command == "export" ? check_can_export(options.output) : check_can_save(options.output);
  const std::vector<RunPtr> runs = load_chosen(options, console).runs;
  if (options.command == "export" && runs.size() > 1)
    throw Error("a trace holds one run. Choose it with --run:\n" + list_runs(runs));
  console.cancel_on_interrupt();
  if (options.command == "export") {
    export_trace(*runs[0], options.output, console.progress());
  } else {
    save_runs(runs, options.output, console.progress());
  }
  console.say(fmt::format("Wrote {} to {}", format_count(std::ssize(runs), "run"), options.output));
  return kDone;
}

}  // namespace warpsight::cli

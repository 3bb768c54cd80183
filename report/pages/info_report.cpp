#include <algorithm>

#include <fmt/ranges.h>

#include "analysis/index/gpu_activity.h"
#include "analysis/index/track_names.h"
#include "analysis/run/digest.h"
#include "analysis/run/notes.h"
#include "analysis/run/run_state.h"
#include "base/units.h"
#include "report/pages/json_reports.h"
#include "report/tables/grid_text.h"
#include "report/tables/reading_grids.h"

namespace warpsight {
namespace {

std::vector<ColumnOf<IndexedRun>> run_columns() {
  const auto total = [](MaybeNanos Totals::*member) {
    return [member](const IndexedRun& run) { return to_cell(run.analysed.totals.*member); };
  };
  return {
      {{"index", "Run", Unit::Number},
       [](const IndexedRun& run) { return Cell(static_cast<std::int64_t>(run.index)); }},
      {{"label", "Label", Unit::Name},
       [](const IndexedRun& run) { return Cell(run.analysed.run->label); }},
      {{"source", "Source", Unit::Name},
       [](const IndexedRun& run) { return Cell(run.analysed.run->source); }},
      {{"events", "Events", Unit::Count},
       [](const IndexedRun& run) {
         return run.analysed.run->timeline || run.analysed.run->digest
                    ? Cell(run.analysed.totals.events)
                    : Cell();
       }},
      {{"wall_ns", "Wall time", Unit::Duration}, total(&Totals::wall)},
      {{"step_time_ns", "Step time", Unit::Duration},
       [](const IndexedRun& run) { return to_cell(run.analysed.steps.mean); }},
      {{"gpu_time_ns", "GPU time", Unit::Duration}, total(&Totals::gpu_time)},
      {{"gpu_busy_ns", "GPU busy", Unit::Duration}, total(&Totals::gpu_busy)},
      {{"cpu_self_ns", "Self CPU", Unit::Duration}, total(&Totals::cpu_self)},
  };
}

std::string facts_of(const AnalysedRun& analysed) {
  const Run& run = *analysed.run;
  std::vector<std::string> facts = {run.source, run.format};
  if (run.rank) facts.push_back(fmt::format("rank {}", *run.rank));
  if (const Steps& steps = analysed.steps; !steps.all.empty())
    facts.push_back(
        format_count(std::ssize(steps.all), steps.is_guessed() ? "guessed step" : "step"));
  if (const std::string failure = failure_of(run); !failure.empty()) facts.push_back(failure);
  if (!run.timeline)
    facts.push_back(run.digest ? fmt::format("of {} on {}", run.digest->trace, run.digest->host)
                               : "no timeline");
  if (run.timeline && !run.timeline->samples.empty())
    facts.push_back(
        format_count(static_cast<std::int64_t>(run.timeline->samples.size()), "sample"));
  for (const ProcessId gpu : run.timeline ? gpus_of(*run.timeline) : std::vector<ProcessId>()) {
    const Process& process = run.timeline->processes[index_of(gpu)];
    const std::string model = device_model(run, process);
    facts.push_back(gpu_name(process) + (model.empty() ? "" : ": ") + model);
  }
  return fmt::format("{}", fmt::join(facts, " · "));
}

void add_details(Document& page, const IndexedRun& indexed, const ReportOptions& options) {
  const Run& run = *indexed.analysed.run;
  Grid kinds{{{"kind", "Kind"}, {"count", "Count", Unit::Count}, {"ns", "Time", Unit::Duration}}};
  for (const Kind kind : kKinds) {
    const Totals::OfKind& total = indexed.analysed.totals.of(kind);
    if (total.count != 0)
      kinds.rows.push_back(
          {std::string(kind_name(kind)), to_cell(total.count), to_cell(total.time)});
  }
  if (!kinds.rows.empty()) page.table(kinds);
  if (!run.measurements.empty()) page.table(measurement_grid(run), 100);
  if (!run.metrics.empty()) {
    Grid metrics = short_metric_grid(run);
    const std::size_t shown = std::min(options.row_limit(20), metrics.rows.size());
    metrics.rows.resize(shown);
    page.table(metrics, 44);
    if (shown < run.metrics.size())
      page.paragraph(
          fmt::format("{} of {} metrics. --limit N shows more.", shown, run.metrics.size()));
  }
  for (const Diagnostic& diagnostic : run.diagnostics.all()) {
    page.paragraph(
        fmt::format("{}: {}", severity_name(severity_of(diagnostic.code)), describe(diagnostic)));
  }
}

}  // namespace

std::string info_report(const std::vector<IndexedRun>& runs, const ReportOptions& options) {
  if (options.format == OutputFormat::Json) return info_json(runs);
  if (options.format == OutputFormat::Csv) return grid_as_csv(to_grid(run_columns(), runs));
  Document page(options);
  std::vector<std::string> keys = {"events",      "wall_ns",     "step_time_ns",
                                   "gpu_time_ns", "gpu_busy_ns", "cpu_self_ns"};
  if (runs.size() > 1) keys.insert(keys.begin(), {"index", "label"});
  const Grid overview = to_grid(without_empty(pick(run_columns(), keys), runs), runs);
  if (runs.size() > 1) page.table(overview);
  for (const IndexedRun& run : runs) {
    page.heading(fmt::format("Run {}: {}", run.index, run.analysed.run->label));
    page.paragraph(facts_of(run.analysed));
    if (runs.size() == 1 && !overview.headings.empty()) page.table(overview);
    add_details(page, run, options);
  }
  return printed(page);
}

}  // namespace warpsight

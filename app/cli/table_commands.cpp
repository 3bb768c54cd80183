#include "app/cli/table_commands.h"

#include <algorithm>

#include "app/cli/chosen_runs.h"
#include "app/cli/report_option.h"
#include "report/pages/kernel_report.h"
#include "report/tables/op_columns.h"

namespace warpsight::cli {

void table_command(const Options& options, Console& console) {
  // Mistakes in the options are found before a long load.
  const RowChoice choice{options.kinds, NameFilter(options.filter)};
  if (OpTable empty; !options.sort.empty()) sort_rows(empty, options.sort);
  ReportOptions report = options.report;
  report.columns = column_keys(report.columns);
  const ChosenRuns chosen =
      choose_runs(load_runs(options.inputs, console, options.scope), options.run, options, console);
  std::vector<IndexedRun> runs;
  for (const RunPtr& run : chosen.runs) {
    OpTable table = op_table(*run, options.group_by, console.progress().stop_token());
    if (lacks_groups(table, options.group_by)) {
      console.say("warpsight: warning: " + run->source +
                  ": it does not record what --by asks for, so rows are by name only");
    }
    std::erase_if(table.rows, [&](const OpRow& row) { return !choice.accepts(row); });
    if (!options.sort.empty()) sort_rows(table, options.sort);
    runs.push_back({chosen.first_index + runs.size(), {run, std::move(table)}});
  }
  console.print(table_report(std::move(runs), report));
}

void kernel_command(const Options& options, Console& console) {
  const NameFilter filter(options.filter);
  check_report_files(options);
  std::vector<RunPtr> measured;
  for (const std::string& file : options.metrics) {
    const std::vector<RunPtr> added = load_runs({file}, console);
    if (std::ranges::all_of(added, [](const RunPtr& run) { return run->metrics.empty(); }))
      throw Error(file + ": it holds no metrics of Nsight Compute or nvprof");
    measured.insert(measured.end(), added.begin(), added.end());
  }
  const std::vector<RunPtr> runs = load_runs(options.inputs, console);
  measured.insert(measured.end(), runs.begin(), runs.end());
  const ChosenRuns chosen = choose_runs(runs, options.run, options, console);
  print_and_save(options, console, [&](const ReportOptions& as) {
    return kernel_report(
        find_kernels(chosen.runs, chosen.first_index, filter, options.scope, measured, as), as);
  });
}

}  // namespace warpsight::cli

#include "analysis/host/host_activity.h"
#include "analysis/index/walks.h"
#include "analysis/steps/steps.h"
#include "app/cli/chosen_runs.h"
#include "app/cli/commands.h"
#include "app/cli/report_option.h"
#include "app/engine/open.h"
#include "base/error.h"
#include "report/pages/tree_report.h"

namespace warpsight::cli {

int tree_command(const Options& options, Console& console) {
  CallTreeSpec spec{.bottom_up = options.bottom_up, .focus = NameFilter(options.filter)};
  check_report_files(options);
  const std::vector<RunPtr> runs =
      choose_runs(load_runs(options.inputs, console, options.scope), options.run, options, console)
          .runs;
  if (runs.size() > 1)
    throw Error("a call tree is of one run. Choose it with --run:\n" + list_runs(runs));
  const Run& run = *runs[0];
  if (!has_call_tree(run))
    throw Error(run.label + " is a table with no timeline, so it has no call tree");
  const bool has_samples = run.timeline && !run.timeline->samples.empty();
  if (options.tree_measure == "samples" && !has_samples)
    throw Error(run.label + " has no samples of Python stacks; 'warpsight record' takes them");
  const bool has_gpu_work = run.timeline ? !tracks_with(*run.timeline, TrackRole::Stream).empty()
                                         : run.summary.gpu_time > 0;
  spec.by_gpu = options.tree_measure.empty() ? has_gpu_work : options.tree_measure == "gpu";
  spec.by_samples = options.tree_measure.empty() ? has_samples && !has_gpu_work
                                                 : options.tree_measure == "samples";
  if (options.only_steady) {
    if (!run.timeline) throw Error(run.label + " is a table with no timeline, so it has no steps");
    const Steps steps = find_steps(run, host_activity(*run.timeline), options.scope.step_range);
    const std::optional<Interval> steady = steps.steady_extent(&Step::launches);
    if (!steady) throw Error(run.label + " has no steady steps; use --from and --to");
    spec.window = steps.events_of({.launches = *steady});
  }
  const CallTree tree(runs[0], spec, console.progress().stop_token());
  print_and_save(options, console,
                 [&](const ReportOptions& as) { return tree_report(run, tree, as); });
  return kDone;
}

}  // namespace warpsight::cli

#include <fmt/core.h>

#include "analysis/host/host_activity.h"
#include "app/cli/chosen_runs.h"
#include "app/cli/commands.h"
#include "app/cli/report_option.h"
#include "base/units.h"
#include "report/pages/memory_report.h"

namespace warpsight::cli {

int memory_command(const Options& options, Console& console) {
  check_report_files(options);
  const ChosenRuns chosen =
      choose_runs(load_runs(options.inputs, console, options.scope), options.run, options, console);
  MemoryRequest request{options.memory_grouping, options.memory_moment};
  std::vector<MemoryProfile> profiles;
  for (const RunPtr& run : chosen.runs) {
    const bool has_allocations = run->timeline && !run->timeline->allocations.empty();
    Steps steps = has_allocations
                      ? find_steps(*run, host_activity(*run->timeline), options.scope.step_range)
                      : Steps();
    profiles.push_back(memory_profile(run, std::move(steps), console.progress().stop_token()));
    if (!has_allocations || !request.moment) continue;
    // The time of the peak is printed rounded, and a peak may last microseconds.
    const Nanos peak = profiles.back().pools[0].peak_time;
    if (chosen.runs.size() == 1 && parse_duration(format_duration(peak)) == request.moment)
      request.moment = peak;
    const Interval span = profiles.back().pools[0].span;
    if (*request.moment < span.begin || *request.moment > span.end)
      throw Error(
          fmt::format("{} lasts {}, so --at lies outside it",
                      (options.scope.is_whole_run() ? "" : "The chosen part of ") + run->label,
                      format_duration(span.end)));
  }
  print_and_save(options, console, [&](const ReportOptions& as) {
    return memory_report(profiles, chosen.first_index, request, as);
  });
  return kDone;
}

}  // namespace warpsight::cli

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
  const MemoryRequest request{options.memory_grouping, options.memory_moment};
  std::vector<MemoryProfile> profiles;
  for (const RunPtr& run : chosen.runs) {
    const bool has_allocations = run->timeline && !run->timeline->allocations.empty();
    Steps steps = has_allocations
                      ? find_steps(*run, host_activity(*run->timeline), options.scope.step_range)
                      : Steps();
    profiles.push_back(memory_profile(run, std::move(steps), console.progress().stop_token()));
    if (!has_allocations || !request.moment) continue;
    const Interval span = profiles.back().pools[0].span;
    if (*request.moment < span.begin || *request.moment > span.end)
      throw Error(fmt::format("{} lasts {}, so --at lies outside it", run->label,
                              format_duration(span.end)));
  }
  print_and_save(options, console, [&](const ReportOptions& as) {
    return memory_report(profiles, chosen.first_index, request, as);
  });
  return kDone;
}

}  // namespace warpsight::cli

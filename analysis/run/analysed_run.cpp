#include "analysis/run/analysed_run.h"

#include "analysis/host/host_activity.h"
#include "analysis/kernels/launch_index.h"
#include "analysis/run/digest.h"
#include "base/error.h"
#include "base/parallel.h"

namespace warpsight {

AnalysedRunPtr analyse(RunPtr run, const std::stop_token& stop) {
  auto result = std::make_shared<AnalysedRun>();
  parallel_for(run->timeline ? 2 : 1, [&](std::size_t job) {
    if (job == 0) {
      result->table = op_table(*run, GroupBy::Name, stop);
      result->totals = totals_of(*run, result->table);
    } else {
      result->host = std::make_shared<const HostActivity>(host_activity(*run->timeline));
      result->steps = find_steps(*run, *result->host);
    }
  });
  if (run->digest) {
    result->totals = run->digest->totals;
    result->steps = run->digest->steps;
  }
  result->launches = std::make_shared<LazyLaunchIndex>(run);
  result->run = std::move(run);
  return result;
}

Steps steps_of(const AnalysedRun& analysed, std::string_view range) {
  const Run& run = *analysed.run;
  if (run.digest && !range.empty() && range != run.digest->step_range)
    throw Error(run.source +
                ": a digest keeps the steps that it was made with; give --step-range to 'warpsight "
                "digest'");
  return range.empty() || !analysed.host ? analysed.steps
                                         : find_steps(*analysed.run, *analysed.host, range);
}

}  // namespace warpsight

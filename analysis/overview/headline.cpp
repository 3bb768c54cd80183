#include <fmt/core.h>

#include "analysis/overview/overview.h"
#include "analysis/statistics.h"
#include "analysis/units.h"

namespace warpsight {
namespace {

// What a finding blames for an idle GPU. Empty for the findings about a busy one.
std::string_view idle_cause(const Finding& finding, const GpuOverview& gpu) {
  switch (finding.code) {
    case FindingCode::DataLoading:
      return "data loading";
    case FindingCode::SyncStall:
      return "the host after synchronising calls";
    case FindingCode::WarmUp:
      return "one-time set-up";
    case FindingCode::ProfilerOverhead:
      return "the profiler itself";
    case FindingCode::LaunchBound:
      return gpu.idle(GapCause::Launching).time >= gpu.idle(GapCause::HostWork).time
                 ? "the host's launch rate"
                 : "host work";
    default:
      return {};
  }
}

// Set-up says nothing of the rest of the run, so the steady steps are mentioned too.
std::string steady_clause(const Overview& overview) {
  Nanos idle = 0;
  Nanos total = 0;
  for (const StepOverview& step : overview.steps) {
    if (step.warm_up || step.partial) continue;
    idle += step.splits[overview.busiest_gpu].idle;
    total += step.span.length();
  }
  return total == 0 ? "" : ", and for " + format_share(share_of(idle, total)) + " of a steady step";
}

std::string headline_of_gpu(const Overview& overview) {
  const GpuOverview& gpu = overview.gpus[overview.busiest_gpu];
  const TimeSplit& split = gpu.split;
  const Nanos wall = overview.run().timeline->wall;
  const std::string name = overview.gpus.size() > 1 ? gpu.name + ", the busiest," : "the GPU";
  const auto of_run = [&](Nanos part) {
    return fmt::format("{} of the run's {}", format_share(share_of(part, wall)),
                       format_duration(wall));
  };
  const Nanos idle = wall - split.busy();
  const Nanos largest =
      std::max({split.compute, split.exposed_communication, split.exposed_copies});
  // Compute is the work that is wanted, so idle time need not exceed it to be the news.
  const bool idle_matters = idle > largest || (largest == split.compute && idle >= wall / 4);
  for (const Finding& finding : overview.findings) {
    const std::string_view cause = idle_cause(finding, gpu);
    if (cause.empty() || finding.at_stake < idle / 3 || !idle_matters) continue;
    return fmt::format("{} by {}: {} is idle for {}{}.", idle > largest ? "Bound" : "Partly bound",
                       cause, name, of_run(idle),
                       finding.code == FindingCode::WarmUp ? steady_clause(overview) : "");
  }
  if (idle > largest) {
    return fmt::format("Not bound by the GPU's work: {} is idle for {}{}.", name, of_run(idle),
                       wall - gpu.span.length() > idle / 2
                           ? ", mostly before its first work or after its last"
                           : "");
  }
  if (largest == split.compute)
    return fmt::format("Bound by GPU compute: {} computes for {}.", name, of_run(largest));
  return fmt::format("Bound by {}: {} does nothing else for {}.",
                     largest == split.exposed_communication ? "communication" : "copies", name,
                     of_run(largest));
}

}  // namespace

std::string headline_of(const Overview& overview) {
  if (!overview.gpus.empty()) return headline_of_gpu(overview);
  if (!overview.findings.empty()) {
    const Finding& first = overview.findings.front();
    return fmt::format("{}: {} of {}.", first.title, format_duration(first.at_stake),
                       format_duration(first.out_of));
  }
  const Totals& totals = overview.analysed->totals;
  if (totals.wall)
    return fmt::format("No one cause stands out in the host's {}.", format_duration(*totals.wall));
  if (totals.gpu_time || totals.cpu_self) {
    return fmt::format("No one cause stands out in {} of {} time.",
                       format_duration(totals.gpu_time ? *totals.gpu_time : *totals.cpu_self),
                       totals.gpu_time ? "GPU" : "CPU");
  }
  const auto count = std::ssize(overview.run().measurements);
  return count > 0 ? format_count(count, "measurement") + ", with no profile of where time goes."
                   : "This run has no totals to account for.";
}

}  // namespace warpsight

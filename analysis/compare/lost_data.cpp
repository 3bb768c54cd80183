#include "analysis/compare/lost_data.h"

#include <algorithm>
#include <cmath>

#include "analysis/gpu/gaps.h"
#include "analysis/index/gpu_activity.h"
#include "analysis/run/digest.h"
#include "analysis/run/run_state.h"
#include "base/statistics.h"

namespace warpsight {
namespace {

double lost_share_of(const SteppedRun& run, bool in_steps) {
  const Diagnostics& diagnostics = run.run().diagnostics;
  const Totals& totals = run.totals();
  if (is_cut_database(run.run())) return 1;
  // The steps that a cut touches are partial, so several steady ones before it are whole.
  if (diagnostics.count(DiagnosticCode::Truncated) > 0 && (!in_steps || run.steps.steady_count < 2))
    return 1;
  const auto share = [](std::int64_t lost, std::int64_t kept) {
    return share_of(lost, lost + kept);
  };
  const std::int64_t records =
      run.run().timeline || run.run().digest ? totals.events : std::ssize(run.analysed->table.rows);
  return std::max(
      {in_steps && totals.gpu_time ? run.steps.lost_share : lost_kernel_share(*run.analysed),
       share(diagnostics.count(DiagnosticCode::Untimed), totals.of(Kind::Kernel).count.value_or(0)),
       share(diagnostics.count(DiagnosticCode::Dropped), records)});
}

}  // namespace

std::int64_t count_of(const std::vector<Sample>& side, DiagnosticCode code) {
  std::int64_t count = 0;
  for (const SteppedRun* run : runs_of(side)) count += run->run().diagnostics.count(code);
  return count;
}

double lost_share(const std::vector<Sample>& side, bool in_steps) {
  const std::vector<const SteppedRun*> runs = runs_of(side);
  double sum = 0;
  for (const SteppedRun* run : runs) {
    const double share = lost_share_of(*run, in_steps);
    if (share == 1) return 1;
    sum += share;
  }
  return sum / static_cast<double>(runs.size());
}

bool doubt_gpu_time_of_unseen_work(const Samples& samples, Comparison& result) {
  MetricChange& gpu = result.metrics[index_of(MetricKey::GpuTime)];
  if (result.explanation.empty() || !gpu.is_called() ||
      !all_runs(samples, [](const SteppedRun& run) {
        return (run.run().digest ? run.run().digest->gpus : gpus_of(run.timeline()).size()) == 1;
      }))
    return false;
  Nanos compute = 0;
  Nanos unseen = 0;
  for (const Comparison::Part& part : result.explanation) {
    if (part.key == "compute") compute = part.delta;
    for (const Comparison::Part& cause : part.causes)
      unseen += cause.key == cause_code(GapCause::OtherWork) ? cause.delta : 0;
  }
  if (unseen == 0 || std::abs(compute + unseen) > std::abs(compute) / 2) return false;
  gpu.data_missing = true;
  result.is_incomplete |= unseen > 0;
  gpu.verdict = Verdict::Inconclusive;
  result.warnings.push_back(
      {"data_lost", unseen > 0 ? "After seems to lack kernels" : "Before seems to lack kernels",
       "Its host waits for the GPU while the trace shows no work there."});
  return true;
}

bool lost_data_explains(const Samples& samples, const MetricChange& change, bool in_steps) {
  if (!change.delta()) return false;
  const std::size_t smaller = *change.delta() <= 0 ? kAfter : kBefore;
  if (*change.delta() != 0 && count_of(samples[1 - smaller], DiagnosticCode::SuspectDuration) > 0)
    return true;
  const auto high = static_cast<double>(std::max(*change.before, *change.after));
  const double gap = std::abs(static_cast<double>(*change.delta())) / std::max(high, 1.0);
  // What was lost may have been longer than the average, so half the gap is enough.
  const double lost = lost_share(samples[smaller], in_steps);
  return lost > 0.01 && lost >= gap / 2;
}

}  // namespace warpsight

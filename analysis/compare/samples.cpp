#include "analysis/compare/samples.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "analysis/compare/step_weights.h"
#include "analysis/run/run_state.h"
#include "analysis/steps/focus.h"
#include "analysis/tables/foreign_rows.h"
#include "base/parallel.h"
#include "base/progress.h"
#include "base/statistics.h"

namespace warpsight {
namespace {

std::vector<Sample> executions(const std::vector<AnalysedRunPtr>& runs) {
  std::vector<Sample> jobs;
  std::vector<Sample> singles;
  std::map<std::optional<std::int64_t>, std::vector<const Run*>> by_rank;
  for (const AnalysedRunPtr& run : runs) {
    std::vector<const Run*>& earlier = by_rank[run->run->rank];
    const auto is_copy = [&run](const Run* other) { return are_one_recording(*other, *run->run); };
    if (std::ranges::any_of(earlier, is_copy)) continue;
    earlier.push_back(run->run.get());
    if (!run->run->rank) {
      singles.push_back({{run}});
      continue;
    }
    // A rank that comes again belongs to the next job.
    const std::size_t job = earlier.size() - 1;
    if (job == jobs.size()) jobs.emplace_back();
    jobs[job].push_back({run});
  }
  for (Sample& job : jobs)
    std::ranges::sort(job, {}, [](const SteppedRun& run) { return run.run().rank; });
  jobs.insert(jobs.end(), singles.begin(), singles.end());
  return jobs;
}

void find_steps_of(SteppedRun& run, const std::string& range) {
  run.steps = steps_of(*run.analysed, range);
  if (!range.empty() && run.steps.all.empty())
    throw Error(run.run().source + ": it has no range called or matching '" + range +
                "' to take as a step");
}

MaybeNanos value_of(const SteppedRun& run, MetricKey key) {
  const Totals& totals = run.totals();
  if (key == MetricKey::Wall) return totals.wall;
  if (key == MetricKey::GpuTime) return totals.gpu_time;
  if (key == MetricKey::CpuSelf) return totals.cpu_self;
  if (key == MetricKey::TimePerCall)
    return run.calls > 0 && totals.wall ? MaybeNanos(*totals.wall / *run.calls) : std::nullopt;
  const MaybeNanos time = run.step_time();
  if (key == MetricKey::StepTime || !time) return time;
  if (run.steps.steady_count < 2 || run.steps.is_chosen) return std::nullopt;
  const std::vector<Nanos> pauses = working_pauses(run.steps);
  return *time +
         std::reduce(pauses.begin(), pauses.end()) / static_cast<Nanos>(run.steps.steady_count - 1);
}

template <class ValueOf, class Join>
std::vector<Nanos> by_sample(const std::vector<Sample>& samples, const ValueOf& value_of_run,
                             const Join& join) {
  std::vector<Nanos> values;
  for (const Sample& sample : samples) {
    std::vector<Nanos> ranks;
    for (const SteppedRun& run : sample) {
      const MaybeNanos value = value_of_run(run);
      if (!value) return {};
      ranks.push_back(*value);
    }
    values.push_back(*join(ranks));
  }
  return values;
}

}  // namespace

MaybeNanos SteppedRun::step_time(std::optional<StepKind> kind) const {
  double sum = 0;
  double weight = 0;
  for (std::size_t i = 0; i < weights.size(); ++i) {
    if (kind && steps.all[i].load.kind != kind) continue;
    sum += weights[i] * static_cast<double>(steps.all[i].time());
    weight += weights[i];
  }
  if (weight == 0) return std::nullopt;
  // Where only rounding could set them apart, this is the step time that every command gives.
  return std::abs(saturated(sum / weight) - *steps.mean) <= 1 ? *steps.mean
                                                              : saturated(sum / weight);
}

std::size_t sample_count(const std::vector<AnalysedRunPtr>& runs) {
  return executions(runs).size();
}

Samples samples_of(const Sides& sides, const CompareOptions& options) {
  Samples samples = {executions(sides.before), executions(sides.after)};
  std::vector<SteppedRun*> traces = runs_to_change(samples);
  std::erase_if(traces,
                [](const SteppedRun* run) { return !run->run().timeline && !run->run().digest; });
  parallel_for(traces.size(), [&](std::size_t index) {
    throw_if_stopped(options.stop);
    find_steps_of(*traces[index], options.step_range);
  });
  share_warm_up(samples);
  weigh_steps(samples);
  return samples;
}

std::vector<const SteppedRun*> runs_of(const std::vector<Sample>& samples) {
  std::vector<const SteppedRun*> runs;
  for (const Sample& sample : samples) {
    for (const SteppedRun& run : sample) runs.push_back(&run);
  }
  return runs;
}

std::vector<const SteppedRun*> runs_of(const Samples& samples) {
  std::vector<const SteppedRun*> runs = runs_of(samples[kBefore]);
  std::ranges::copy(runs_of(samples[kAfter]), std::back_inserter(runs));
  return runs;
}

std::vector<SteppedRun*> runs_to_change(Samples& samples) {
  std::vector<SteppedRun*> runs;
  for (const SteppedRun* run : runs_of(samples)) runs.push_back(const_cast<SteppedRun*>(run));
  return runs;
}

bool all_are_traces(const Samples& samples) {
  return all_runs(samples, [](const SteppedRun& run) {
    return run.run().timeline && !is_sampled_profile(run.run());
  });
}

bool all_are_timed(const Samples& samples) {
  return all_runs(samples, [](const SteppedRun& run) {
    return run.run().digest || (run.run().timeline && !is_sampled_profile(run.run()));
  });
}

bool all_have_steady_steps(const Samples& samples) {
  return all_runs(samples, [](const SteppedRun& run) { return run.steps.mean.has_value(); });
}

bool all_have_weights(const Samples& samples) {
  return all_runs(samples, [](const SteppedRun& run) { return !run.weights.empty(); });
}

std::vector<Nanos> values_of(const std::vector<Sample>& samples, StepKind kind) {
  return by_sample(
      samples, [kind](const SteppedRun& run) { return run.step_time(kind); }, mean_of);
}

std::vector<Nanos> values_of(const std::vector<Sample>& samples, MetricKey key) {
  const auto join = [key](const std::vector<Nanos>& ranks) -> MaybeNanos {
    if (key == MetricKey::GpuTime || key == MetricKey::CpuSelf)
      return std::reduce(ranks.begin(), ranks.end());
    return key == MetricKey::Wall ? std::ranges::max(ranks) : mean_of(ranks);
  };
  return by_sample(
      samples, [key](const SteppedRun& run) { return value_of(run, key); }, join);
}

}  // namespace warpsight

#include "analysis/compare/samples.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "analysis/overview/warm_up_steps.h"
#include "storage/model/parallel.h"
#include "storage/model/progress.h"

namespace warpsight {
namespace {

std::vector<Sample> executions(const std::vector<AnalysedRunPtr>& runs) {
  std::vector<Sample> jobs;
  std::vector<Sample> singles;
  std::map<std::int64_t, std::size_t> times_seen;
  for (const AnalysedRunPtr& run : runs) {
    if (!run->run->rank) {
      singles.push_back({{run}});
      continue;
    }
    // A rank that comes again belongs to the next job.
    const std::size_t job = times_seen[*run->run->rank]++;
    if (job == jobs.size()) jobs.emplace_back();
    jobs[job].push_back({run});
  }
  for (Sample& job : jobs)
    std::ranges::sort(job, {}, [](const SteppedRun& run) { return run.run().rank; });
  jobs.insert(jobs.end(), singles.begin(), singles.end());
  return jobs;
}

void find_steps_of(SteppedRun& run, const std::string& range) {
  run.host = std::make_shared<const HostActivity>(host_activity(run.timeline()));
  const std::vector<Step>& marked = run.analysed->steps;
  run.found = range.empty() && !marked.empty() ? FoundSteps{StepSource::Markers, {}, marked}
                                               : find_steps(run.timeline(), range);
  const std::vector<Step>& steps = run.found.steps;
  if (!range.empty() && steps.empty())
    throw Error(run.run().source + ": it has no range called '" + range + "' to take as a step");
  if (run.found.source == StepSource::Repetition) return;
  std::vector<bool> is_warm_up = warm_up_steps(steps, *run.host);
  const auto whole_and_steady = [&] {
    std::vector<Interval> spans;
    for (std::size_t i = 0; i < steps.size(); ++i) {
      if (!steps[i].partial && !is_warm_up[i]) spans.push_back(steps[i].span);
    }
    return spans;
  };
  if (whole_and_steady().empty()) is_warm_up.assign(steps.size(), false);
  run.steady = whole_and_steady();
  run.warm_up_steps = static_cast<std::size_t>(run.whole_steps()) - run.steady.size();
}

Nanos rounded_mean(const std::vector<Nanos>& values) {
  return (std::reduce(values.begin(), values.end()) + std::ssize(values) / 2) / std::ssize(values);
}

MaybeNanos value_of(const SteppedRun& run, MetricKey key) {
  const Totals& totals = run.analysed->totals;
  if (key == MetricKey::Wall) return totals.wall;
  if (key == MetricKey::GpuTime) return totals.gpu_time;
  if (key == MetricKey::CpuSelf) return totals.cpu_self;
  std::vector<Nanos> lengths;
  lengths.reserve(run.steady.size());
  for (const Interval step : run.steady) lengths.push_back(step.length());
  return lengths.empty() ? MaybeNanos() : rounded_mean(lengths);
}

}  // namespace

std::int64_t SteppedRun::whole_steps() const {
  return std::ranges::count(found.steps, false, &Step::partial);
}

std::size_t sample_count(const std::vector<AnalysedRunPtr>& runs) {
  return executions(runs).size();
}

Samples samples_of(const Sides& sides, const CompareOptions& options) {
  Samples samples = {executions(sides.before), executions(sides.after)};
  std::vector<SteppedRun*> traces;
  for (std::vector<Sample>& side : samples) {
    for (Sample& sample : side) {
      for (SteppedRun& run : sample) {
        if (run.run().timeline) traces.push_back(&run);
      }
    }
  }
  parallel_for(traces.size(), [&](std::size_t index) {
    throw_if_stopped(options.stop);
    find_steps_of(*traces[index], options.step_range);
  });
  return samples;
}

std::vector<const SteppedRun*> runs_of(const std::vector<Sample>& samples) {
  std::vector<const SteppedRun*> runs;
  for (const Sample& sample : samples) {
    for (const SteppedRun& run : sample) runs.push_back(&run);
  }
  return runs;
}

std::vector<Nanos> values_of(const std::vector<Sample>& samples, MetricKey key) {
  std::vector<Nanos> values;
  for (const Sample& sample : samples) {
    std::vector<Nanos> ranks;
    for (const SteppedRun& run : sample) {
      const MaybeNanos value = value_of(run, key);
      if (!value) return {};
      ranks.push_back(*value);
    }
    values.push_back(key == MetricKey::StepTime ? rounded_mean(ranks)
                     : key == MetricKey::Wall   ? std::ranges::max(ranks)
                                                : std::reduce(ranks.begin(), ranks.end()));
  }
  return values;
}

}  // namespace warpsight

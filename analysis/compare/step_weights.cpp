#include "analysis/compare/step_weights.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "analysis/run/digest.h"
#include "analysis/steps/focus.h"
#include "base/statistics.h"

namespace warpsight {
namespace {

using Mix = std::map<StepLoad, double>;

// Prompts seldom add up to the very same number of tokens, so sizes within 2 % are one load.
StepLoad rounded(StepLoad load) {
  const auto bucket = [](std::int64_t size) {
    return std::llround(std::log1p(static_cast<double>(size)) * 50);
  };
  if (load.kind == StepKind::Decode) return load;
  if (load.tokens) load.tokens = bucket(*load.tokens);
  if (load.batch) load.batch = bucket(*load.batch);
  return load;
}

Mix mix_of(const SteppedRun& run, bool by_load) {
  Mix mix;
  for (const Step& step : run.steps.all) {
    if (step.is_steady()) ++mix[by_load ? rounded(step.load) : StepLoad()];
  }
  return mix;
}

}  // namespace

bool have_loads(const Samples& samples) {
  return all_runs(samples, [](const SteppedRun& run) {
    return std::ranges::any_of(
        run.steps.all, [](const Step& step) { return step.is_steady() && step.load.batch; });
  });
}

void weigh_steps(Samples& samples) {
  const bool by_load = have_loads(samples);
  Mix shared;
  for (const SteppedRun* run : runs_of(samples[kBefore])) {
    for (const auto& [load, count] : mix_of(*run, by_load)) shared[load] += count;
  }
  for (const SteppedRun* run : runs_of(samples)) {
    const Mix own = mix_of(*run, by_load);
    std::erase_if(shared, [&own](const auto& entry) { return !own.contains(entry.first); });
  }
  if (!by_load) shared = {{StepLoad(), 1}};
  double total = 0;
  for (const auto& [load, count] : shared) total += count;
  for (SteppedRun* run : runs_to_change(samples)) {
    if (!run->steps.mean || shared.empty()) continue;
    const Mix own = mix_of(*run, by_load);
    for (const Step& step : run->steps.all) {
      const auto load = shared.find(by_load ? rounded(step.load) : StepLoad());
      const bool counts = step.is_steady() && load != shared.end();
      run->weights.push_back(counts ? load->second / total / own.at(load->first) : 0);
    }
  }
}

double compared_share(const Samples& samples) {
  double least = 1;
  for (const SteppedRun* run : runs_of(samples)) {
    Nanos compared = 0;
    Nanos all = 0;
    for (std::size_t i = 0; i < run->steps.all.size(); ++i) {
      const Step& step = run->steps.all[i];
      all += step.is_steady() ? step.time() : 0;
      compared += i < run->weights.size() && run->weights[i] > 0 ? step.time() : 0;
    }
    least = std::min(least, share_of(compared, all));
  }
  return least;
}

bool have_one_mix(const Samples& samples) {
  const SteppedRun& first = samples[kBefore][0][0];
  return all_runs(samples, [&first](const SteppedRun& run) {
    Mix difference;
    for (const Step& step : first.steps.all)
      difference[rounded(step.load)] += 1 / static_cast<double>(first.steps.all.size());
    for (const Step& step : run.steps.all)
      difference[rounded(step.load)] -= 1 / static_cast<double>(run.steps.all.size());
    double apart = 0;
    for (const auto& [load, share] : difference) apart += std::abs(share);
    return apart < 0.02;
  });
}

void share_warm_up(Samples& samples) {
  std::size_t most = 0;
  for (const SteppedRun* run : runs_of(samples))
    most = std::max(most, static_cast<std::size_t>(run->steps.count(StepState::WarmUp)));
  for (SteppedRun* run : runs_to_change(samples)) {
    Steps& steps = run->steps;
    for (std::size_t i = 0; i < std::min(most, steps.all.size()) && steps.steady_count > 2; ++i) {
      Step& step = steps.all[i];
      if (!step.is_steady()) continue;
      const bool stands_out =
          step.is_slow() || (!step.load.batch && step.time() > *steps.median + *steps.median / 4);
      if (!stands_out) break;
      step.state = StepState::WarmUp;
      step.excess = 0;
      steps.sum_up();
    }
  }
}

std::vector<double> digested_parts(const SteppedRun& run, const std::vector<WeightedWindows>& timed,
                                   std::size_t count) {
  std::vector<double> sums(count);
  const std::vector<Digest::Stretch>& stretches = run.run().digest->stretches;
  const auto begin_of = [](const Digest::Stretch& stretch) { return stretch.span.begin; };
  for (const auto& [weight, windows] : timed) {
    for (const Interval window : windows) {
      for (auto each = std::ranges::lower_bound(stretches, window.begin, {}, begin_of);
           each != stretches.end() && each->span.end <= window.end; ++each) {
        for (std::size_t i = 0; each->parts.size() == count && i < count; ++i)
          sums[i] += weight * static_cast<double>(each->parts[i]);
      }
    }
  }
  return sums;
}

std::vector<WeightedWindows> timed_windows(const SteppedRun& run, const Sample& sample,
                                           MetricKey key) {
  if (key == MetricKey::GpuTime || key == MetricKey::CpuSelf) return {};
  if (key == MetricKey::TimePerCall)
    return {{1 / static_cast<double>(*run.calls), {{0, run.wall()}}}};
  if (key == MetricKey::Wall) {
    return {{1, {{0, std::ranges::max_element(sample, {}, &SteppedRun::wall)->wall()}}}};
  }
  std::map<double, std::vector<Interval>> by_weight;
  for (std::size_t i = 0; i < run.weights.size(); ++i) {
    if (run.weights[i] > 0) add_window(by_weight[run.weights[i]], run.steps.all[i].window);
  }
  std::vector<WeightedWindows> all;
  all.reserve(by_weight.size() + 1);
  for (auto& [weight, windows] : by_weight) all.push_back({weight, std::move(windows)});
  if (key == MetricKey::StepTime) return all;
  WeightedWindows& between =
      all.emplace_back(WeightedWindows{1 / static_cast<double>(run.steps.steady_count - 1)});
  const std::vector<Nanos> pauses = working_pauses(run.steps);
  for (std::size_t i = 0; i < pauses.size(); ++i)
    add_window(between.windows,
               {run.steps.all[i].window.end, run.steps.all[i].window.end + pauses[i]});
  return all;
}

}  // namespace warpsight

#include "analysis/compare/timed_windows.h"

#include <algorithm>
#include <map>

#include "analysis/steps/focus.h"

namespace warpsight {

std::vector<WeightedWindows> timed_windows(const SteppedRun& run, const Sample& sample,
                                           MetricKey key) {
  if (key == MetricKey::GpuTime || key == MetricKey::CpuSelf) return {};
  if (key == MetricKey::TimePerCall)
    return {{1 / static_cast<double>(*run.calls), {{0, run.timeline().wall}}}};
  if (key == MetricKey::Wall) {
    Nanos longest = 0;
    for (const SteppedRun& rank : sample) longest = std::max(longest, rank.timeline().wall);
    return {{1, {{0, longest}}}};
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

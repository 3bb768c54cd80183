#include "analysis/overview/warm_up_steps.h"

#include "analysis/statistics.h"

namespace warpsight {

std::vector<bool> warm_up_steps(const std::vector<Step>& steps, const HostActivity& host) {
  std::vector<bool> is_warm_up(steps.size());
  std::vector<Nanos> whole;
  for (const Step& step : steps) {
    if (!step.partial) whole.push_back(step.span.length());
  }
  if (whole.empty()) return is_warm_up;
  const Nanos usual = median_of(whole);
  bool leading = true;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const Interval span = steps[i].span;
    leading = leading && span.length() > 2 * usual;
    is_warm_up[i] = leading || host.warm_up.coverage().within(span) > span.length() / 10;
  }
  return is_warm_up;
}

MaybeNanos steady_step_time(const AnalysedRun& run) {
  const std::vector<Step>& steps = run.steps;
  if (steps.empty()) return std::nullopt;
  const std::vector<bool> is_warm_up = warm_up_steps(steps, host_activity(*run.run->timeline));
  std::vector<Step> steady;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (!is_warm_up[i]) steady.push_back(steps[i]);
  }
  return step_time(steady);
}

}  // namespace warpsight

#include <algorithm>

#include "analysis/compare/evidence.h"
#include "analysis/compare/stages.h"
#include "base/statistics.h"

namespace warpsight {
namespace {

struct WallParts {
  Nanos outside = 0;  // What no steady step accounts for: set-up, the excess of warm-up, the end.
  Nanos round = 0;    // A step with the pause after it.
};

WallParts wall_parts_of(const SteppedRun& run) {
  const Steps& steps = run.steps;
  Nanos inside = steps.unrecorded_work.end;
  Nanos paused = 0;
  for (std::size_t i = 0; i < steps.all.size(); ++i) {
    const Step& step = steps.all[i];
    inside += step.is_steady() ? step.time() : std::min(step.time(), *steps.median);
    if (i + 1 == steps.all.size()) break;
    // A long silence while requests are under way may be a stall as well as a wait.
    if (!steps.all[i + 1].load.decodes()) inside += step.waiting;
    if (step.is_steady()) paused += step.pause - step.waiting;
  }
  // The GPU may still run earlier work when the first step begins.
  inside +=
      steps.all[0].window.begin - std::max(steps.all[0].span.begin, steps.unrecorded_work.end);
  return {std::max<Nanos>(0, run.timeline().wall - inside - paused),
          *run.step_time() + paused / static_cast<Nanos>(steps.steady_count)};
}

class LossFinder {
 public:
  LossFinder(const Samples& samples, const Comparison& result)
      : samples_(samples), result_(result) {}

  std::vector<Comparison::Loss> take() && { return std::move(losses_); }

  void check_cpu_time() {
    if (const MetricChange* cpu = slower(MetricKey::CpuSelf))
      add("self CPU time", *cpu->delta(), *cpu->before);
  }

  // Kernels that hide in idle time under a profiler may not hide without one. Those that hide
  // behind other kernels do.
  void check_gpu_time() {
    const MetricChange* gpu = slower(MetricKey::GpuTime);
    if (gpu == nullptr || result_.verdict == Verdict::Faster) return;
    const Totals& before = samples_[kBefore][0][0].totals();
    const Totals& after = samples_[kAfter][0][0].totals();
    const Steps& steps = samples_[kBefore][0][0].steps;
    const Nanos timed =
        steps.mean ? *steps.mean * static_cast<Nanos>(steps.steady_count) : *before.wall;
    add("GPU time",
        std::min(*gpu->delta(), after.gpu_busy.value_or(0) - before.gpu_busy.value_or(0)),
        std::max(timed, before.gpu_busy.value_or(0)));
  }

  void check_kinds_and_pauses() {
    for (const Comparison::OfKind& of : result_.kinds) {
      if (of.time.verdict == Verdict::Slower && result_.kinds.size() > 1)
        add("the time of a " + std::string(step_kind_name(of.kind)) + " step", *of.time.delta(),
            *of.time.before);
    }
    const MetricChange* period = slower(MetricKey::StepPeriod);
    if (period != nullptr && result_.headline == MetricKey::StepTime)
      add("the time from step to step", *period->delta(), *period->before);
  }

  // Each run's wall time is taken as if it had as many steady steps as the first.
  void check_wall_time() {
    const auto count = static_cast<Nanos>(samples_[kBefore][0][0].steps.steady_count);
    BothSides<std::vector<Nanos>> walls;
    BothSides<std::vector<Nanos>> outside;
    for (const std::size_t side : kSides) {
      for (const Sample& sample : samples_[side]) {
        const WallParts parts = wall_parts_of(sample[0]);
        walls[side].push_back(parts.outside + count * parts.round);
        outside[side].push_back(parts.outside);
      }
    }
    MetricChange wall = change_between(std::move(walls));
    judge(wall, result_.min_change);
    if (wall.verdict != Verdict::Slower) return;
    const Nanos in_steps = std::max<Nanos>(0, count * *result_.metric(*result_.headline).delta());
    const Nanos growth = *wall.delta() - in_steps;
    const bool is_outside = *change_between(std::move(outside)).delta() > growth / 2;
    add(is_outside ? "wall time outside the steady steps" : "the time between the steps", growth,
        *wall.before);
  }

 private:
  const MetricChange* slower(MetricKey key) const {
    return result_.metric(key).verdict == Verdict::Slower ? &result_.metric(key) : nullptr;
  }

  void add(std::string what, Nanos growth, Nanos whole) {
    const double share = share_of(growth, whole);
    if (share > result_.min_change) losses_.push_back({std::move(what), growth, share});
  }

  const Samples& samples_;
  const Comparison& result_;
  std::vector<Comparison::Loss> losses_;
};

}  // namespace

std::vector<Comparison::Loss> other_losses(const Samples& samples, const WorkCheck& work,
                                           const Comparison& result) {
  const MetricKey key = *result.headline;
  if (key == MetricKey::CpuSelf || result.metric(key).data_missing || result.is_unrelated)
    return {};
  LossFinder finder(samples, result);
  key == MetricKey::GpuTime ? finder.check_cpu_time() : finder.check_gpu_time();
  if (is_of_steps(key)) finder.check_kinds_and_pauses();
  if (is_of_steps(key) && !work.is_window) finder.check_wall_time();
  std::vector<Comparison::Loss> losses = std::move(finder).take();
  std::ranges::stable_sort(losses, std::greater(), &Comparison::Loss::share);
  return losses;
}

}  // namespace warpsight

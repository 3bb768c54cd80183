#include <algorithm>

#include "analysis/compare/evidence.h"
#include "analysis/compare/pairs.h"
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
  return {std::max<Nanos>(0, run.wall() - inside - paused),
          *run.step_time() + paused / static_cast<Nanos>(steps.steady_count)};
}

using Loss = Comparison::Loss;

Loss loss_of(std::string what, Nanos growth, Nanos whole) {
  return {std::move(what), growth, share_of(growth, whole)};
}

// Kernels that hide in idle time under a profiler may not hide without one. Those that hide behind
// other kernels do.
Loss loss_of_gpu_time(const SteppedRun& before, const SteppedRun& after, Nanos growth) {
  const Steps& steps = before.steps;
  const Nanos timed =
      steps.mean ? *steps.mean * static_cast<Nanos>(steps.steady_count) : *before.totals().wall;
  const Nanos busy = before.totals().gpu_busy.value_or(0);
  return loss_of("GPU time", std::min(growth, after.totals().gpu_busy.value_or(0) - busy),
                 std::max(timed, busy));
}

// Each run's wall time is taken as if it had as many steady steps as the first.
std::optional<Loss> loss_of_wall_time(const Samples& samples, const Comparison& result) {
  const auto count = static_cast<Nanos>(samples[kBefore][0][0].steps.steady_count);
  BothSides<std::vector<Nanos>> walls;
  BothSides<std::vector<Nanos>> outside;
  for (const std::size_t side : kSides) {
    for (const Sample& sample : samples[side]) {
      const WallParts parts = wall_parts_of(sample[0]);
      walls[side].push_back(parts.outside + count * parts.round);
      outside[side].push_back(parts.outside);
    }
  }
  MetricChange wall = change_between(std::move(walls));
  wall.design = result.design();
  judge(wall, result.min_change);
  if (wall.verdict != Verdict::Slower) return std::nullopt;
  const Nanos in_steps = std::max<Nanos>(0, count * *result.metric(*result.headline).delta());
  const Nanos growth = *wall.delta() - in_steps;
  const bool is_outside = *change_between(std::move(outside)).delta() > growth / 2;
  return loss_of(is_outside ? "wall time outside the steady steps" : "the time between the steps",
                 growth, *wall.before);
}

}  // namespace

std::vector<Loss> other_losses(const Samples& samples, const WorkCheck& work,
                               const Comparison& result) {
  const MetricKey key = *result.headline;
  if (key == MetricKey::CpuSelf || result.metric(key).data_missing || result.is_unrelated)
    return {};
  std::vector<Loss> losses;
  const auto add = [&](std::optional<Loss> loss) {
    if (loss && loss->share > result.min_change) losses.push_back(std::move(*loss));
  };
  const auto add_if_slower = [&](std::string what, const MetricChange& change) {
    if (change.verdict == Verdict::Slower)
      add(loss_of(std::move(what), *change.delta(), *change.before));
  };
  const MetricChange& gpu = result.metric(MetricKey::GpuTime);
  if (key == MetricKey::GpuTime) {
    add_if_slower("self CPU time", result.metric(MetricKey::CpuSelf));
  } else if (gpu.verdict == Verdict::Slower && result.verdict != Verdict::Faster) {
    add(loss_of_gpu_time(samples[kBefore][0][0], samples[kAfter][0][0], *gpu.delta()));
  }
  for (const Comparison::OfKind& of : result.kinds) {
    if (is_of_steps(key) && result.kinds.size() > 1)
      add_if_slower("the time of a " + std::string(step_kind_name(of.kind)) + " step", of.time);
  }
  if (key == MetricKey::StepTime)
    add_if_slower("the time from step to step", result.metric(MetricKey::StepPeriod));
  if (result.is_timed()) {
    add(loss_outside_timed_steps(samples, result));
  } else if (is_of_steps(key) && !work.is_window) {
    add(loss_of_wall_time(samples, result));
  }
  std::ranges::stable_sort(losses, std::greater(), &Loss::share);
  return losses;
}

}  // namespace warpsight

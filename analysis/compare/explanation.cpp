#include "analysis/compare/explanation.h"

#include <algorithm>
#include <cmath>

#include "analysis/gpu_activity.h"

namespace warpsight {
namespace {

// The time in one window that is covered by compute, by all kernels, and by all GPU work.
using Layers = std::array<double, 3>;

// The mean over a side's runs, GPUs and windows.
std::optional<Layers> layers_of(const std::vector<AnalysedRunPtr>& runs, MetricKey headline) {
  Layers mean{};
  for (const AnalysedRunPtr& run : runs) {
    if (!run->run->timeline || !run->totals.gpu_busy) return std::nullopt;
    const Timeline& timeline = *run->run->timeline;
    std::vector<Interval> windows;
    for (const Step& step : run->steps) {
      if (headline == MetricKey::StepTime && !step.partial) windows.push_back(step.span);
    }
    if (windows.empty()) windows.push_back({0, timeline.wall});
    const auto is_kernel = [](const Symbol& symbol) { return symbol.kind == Kind::Kernel; };
    const auto is_compute = [&](const Symbol& symbol) {
      return is_kernel(symbol) && !is_collective(timeline.strings[symbol.name]);
    };
    const std::vector<ProcessId> gpus = gpus_of(timeline);
    const auto count = static_cast<double>(runs.size() * gpus.size() * windows.size());
    for (const ProcessId gpu : gpus) {
      const std::array layers = {busy_time(timeline, gpu, is_compute),
                                 busy_time(timeline, gpu, is_kernel), busy_time(timeline, gpu)};
      for (std::size_t i = 0; i < layers.size(); ++i) {
        for (const Interval window : windows)
          mean[i] += static_cast<double>(layers[i].within(window)) / count;
      }
    }
  }
  return mean;
}

}  // namespace

std::vector<Comparison::Part> explain_change(const Sides& sides, MetricKey headline, Nanos delta) {
  if (headline != MetricKey::StepTime && headline != MetricKey::Wall) return {};
  const auto before = layers_of(sides.before, headline);
  const auto after = layers_of(sides.after, headline);
  if (!before || !after) return {};
  const auto change = [&](std::size_t layer) -> Nanos {
    return std::llround((*after)[layer] - (*before)[layer]);
  };
  std::vector<Comparison::Part> parts = {
      {"compute", "compute", change(0)},
      {"exposed_communication", "exposed communication", change(1) - change(0)},
      {"exposed_copies", "exposed copies", change(2) - change(1)},
      {"gpu_idle", "GPU idle", delta - change(2)},
  };
  std::ranges::stable_sort(parts, std::greater(),
                           [](const Comparison::Part& part) { return std::abs(part.delta); });
  return parts;
}

}  // namespace warpsight

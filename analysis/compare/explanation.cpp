#include "analysis/compare/explanation.h"

#include <algorithm>
#include <cmath>
#include <valarray>

#include "analysis/overview/gaps.h"
#include "analysis/overview/time_split.h"
#include "storage/model/parallel.h"

namespace warpsight {
namespace {

using Parts = std::vector<Comparison::Part>;

// What a GPU did in a window: idle time by GapCause, then these.
enum Column : std::uint8_t { kCompute = kGapCauseCount, kCommunication, kCopies, kColumns };
using Times = std::valarray<double>;

void add_gap(const Gap& gap, const std::vector<Interval>& windows, Times& times) {
  auto window = std::ranges::partition_point(
      windows, [&](Interval each) { return each.end <= gap.span.begin; });
  for (; window != windows.end() && window->begin < gap.span.end; ++window)
    times[index_of(gap.cause)] += static_cast<double>(overlap(*window, gap.span));
}

// The mean over a run's GPUs and windows.
Times times_of(const SteppedRun& run, MetricKey headline) {
  const Timeline& timeline = run.timeline();
  const std::vector<Interval> windows =
      headline == MetricKey::StepTime ? run.steady : std::vector{Interval{0, timeline.wall}};
  const std::map<ProcessId, StreamTracks> gpus = streams_by_gpu(timeline);
  Times times(kColumns);
  for (const auto& [gpu, streams] : gpus) {
    const std::vector<EventId> work = work_of(timeline, streams);
    if (work.empty()) continue;
    const GpuLayers layers(timeline, work);
    for (const Interval window : windows) {
      const TimeSplit split = layers.split(window);
      times[kCompute] += static_cast<double>(split.compute);
      times[kCommunication] += static_cast<double>(split.exposed_communication);
      times[kCopies] += static_cast<double>(split.exposed_copies);
    }
    add_gap(explain_gap(timeline, *run.host, {0, timeline.start(work[0])}, work[0]), windows,
            times);
    const Gaps gaps(timeline, run.host, work);
    for (std::size_t i = 0; i < gaps.size(); ++i) add_gap(gaps[i], windows, times);
  }
  return times / static_cast<double>(std::max<std::size_t>(1, gpus.size() * windows.size()));
}

void put_largest_first(Parts& parts) {
  std::ranges::stable_sort(parts, std::greater(),
                           [](const Comparison::Part& part) { return std::abs(part.delta); });
}

}  // namespace

Parts explain_change(const Samples& samples, MetricKey headline, Nanos delta) {
  const auto has_gpu_timeline = [](const SteppedRun& run) {
    return run.run().timeline && run.analysed->totals.gpu_busy;
  };
  if (headline != MetricKey::StepTime && headline != MetricKey::Wall) return {};
  if (!all_runs(samples, has_gpu_timeline)) return {};
  BothSides<Times> means = {Times(kColumns), Times(kColumns)};
  parallel_for(2, [&](std::size_t side) {
    for (const Sample& sample : samples[side]) {
      for (const SteppedRun& run : sample)
        means[side] +=
            times_of(run, headline) / static_cast<double>(samples[side].size() * sample.size());
    }
  });
  const auto change = [&](std::size_t column) -> Nanos {
    return std::llround(means[kAfter][column] - means[kBefore][column]);
  };
  Parts parts = {{"compute", "Compute", change(kCompute)},
                 {"exposed_communication", "Exposed communication", change(kCommunication)},
                 {"exposed_copies", "Exposed copies", change(kCopies)}};
  Comparison::Part idle{"gpu_idle", "GPU idle", delta};
  for (const Comparison::Part& part : parts) idle.delta -= part.delta;
  Nanos rest = idle.delta;
  for (std::size_t i = 0; i < kGapCauseCount; ++i) {
    if (change(i) == 0) continue;
    idle.causes.push_back(
        {cause_code(id_at<GapCause>(i)), cause_title(id_at<GapCause>(i)), change(i)});
    rest -= change(i);
  }
  if (rest != 0) idle.causes.push_back({"after_last_work", "After the last GPU work", rest});
  put_largest_first(idle.causes);
  parts.push_back(std::move(idle));
  put_largest_first(parts);
  return parts;
}

}  // namespace warpsight

#include "analysis/steps/steps.h"

#include <algorithm>
#include <array>

#include "analysis/steps/guesses.h"
#include "analysis/steps/marks.h"
#include "analysis/steps/rounds.h"
#include "analysis/steps/stages.h"
#include "base/statistics.h"

namespace warpsight {
namespace {

// Such as the backward pass: it holds under half of the launches, or the others are in ranges of
// their own. What is launched outside it is then not its work.
bool is_part_of_a_step(const Timeline& timeline, const Steps& steps) {
  const WorkLog work(timeline, *steps.thread);
  if (share_inside(steps.all, work) < 0.5) return true;
  if (steps.all[0].load.batch) return false;
  for (const Step& step : steps.all) {
    const IdRange<std::size_t> between = work.during({step.span.end, step.launches.end});
    if (between.size() == 0) continue;
    for (EventId up = work.events()[between.last - 1]; up != kNoEvent; up = timeline.parent(up)) {
      if (timeline.kind(up) == Kind::Range && timeline.start(up) >= step.span.end) return true;
    }
  }
  return false;
}

}  // namespace

std::string_view state_name(StepState state) {
  constexpr std::array<std::string_view, 3> kNames = {"steady", "warm-up", "partial"};
  return kNames[index_of(state)];
}

std::string_view source_code(StepSource source) {
  constexpr std::array<std::string_view, 5> kCodes = {"none", "markers", "range", "optimizer",
                                                      "repetition"};
  return kCodes[index_of(source)];
}

std::int64_t Steps::count(StepState state) const {
  return std::ranges::count(all, state, &Step::state);
}

void Steps::sum_up() {
  Durations times;
  Nanos sum = 0;
  for (const Step& step : all) {
    if (!step.is_steady()) continue;
    times.add(step.time());
    sum += step.time();
  }
  steady_count = times.size();
  if (steady_count == 0) return;
  const auto count = static_cast<Nanos>(steady_count);
  mean = (sum + count / 2) / count;
  median = std::move(times).spread().median;
}

const Step* Steps::launching_at(Nanos time) const {
  const auto step = std::ranges::partition_point(
      all, [time](const Step& before) { return before.launches.end <= time; });
  return step != all.end() && step->launches.contains(time) ? &*step : nullptr;
}

std::optional<Interval> Steps::steady_extent(Interval Step::*part) const {
  std::optional<Interval> extent;
  for (const Step& step : all) {
    if (step.is_steady()) extent = Interval{extent.value_or(step.*part).begin, (step.*part).end};
  }
  return extent;
}

Steps find_steps(const Run& run, const HostActivity& host, std::string_view range) {
  const Timeline& timeline = *run.timeline;
  Steps steps = marked_steps(timeline, range);
  if (steps.all.empty() && range.empty()) steps = guessed_steps(timeline);
  if (steps.is_chosen && is_part_of_a_step(timeline, steps)) {
    for (Step& step : steps.all) step.launches = step.span;
  }
  const std::vector<StepCounts> counts = time_steps(timeline, host, steps);
  classify_steps(run, host, counts, steps);
  mark_waits_for_requests(timeline, steps);
  steps.sum_up();
  return steps;
}

}  // namespace warpsight

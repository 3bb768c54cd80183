#include <algorithm>
#include <cmath>
#include <map>
#include <valarray>

#include "analysis/compare/stages.h"
#include "analysis/compare/step_weights.h"
#include "analysis/gpu/accounts.h"
#include "base/parallel.h"
#include "base/statistics.h"

namespace warpsight {
namespace {

using Parts = std::vector<Comparison::Part>;
using Times = std::valarray<double>;

void add(Times& times, const std::vector<TimePart>& parts, double weight) {
  for (std::size_t i = 0; i < parts.size(); ++i)
    times[i] += weight * static_cast<double>(parts[i].time);
}

// The mean over a run's GPUs, less those that it hardly uses.
void add_gpus(const SteppedRun& run, const std::vector<WeightedWindows>& timed, double share,
              Times& times) {
  std::vector<GpuWork> gpus = work_by_gpu(*run.analysed, run.steps);
  std::vector<Interval> all;
  for (const WeightedWindows& each : timed)
    std::ranges::copy(each.windows, std::back_inserter(all));
  drop_idle_gpus(gpus, all);
  for (const GpuWork& gpu : gpus) {
    for (const auto& [weight, windows] : timed)
      add(times, parts_of(account_for(gpu, windows)),
          share * weight / static_cast<double>(gpus.size()));
  }
}

void add_host(const SteppedRun& run, const std::vector<WeightedWindows>& timed, double share,
              Times& times) {
  const std::unique_ptr<const HostLayers> layers = host_layers(*run.analysed, run.steps);
  if (!layers) return;
  for (const auto& [weight, windows] : timed)
    add(times, parts_of(account_for(*layers, windows)), share * weight);
}

void add_digest(const SteppedRun& run, const std::vector<WeightedWindows>& timed, double share,
                Times& times) {
  times += share * Times(digested_parts(run, timed, times.size()).data(), times.size());
}

void put_largest_first(Parts& parts) {
  std::ranges::stable_sort(parts, std::greater(),
                           [](const Comparison::Part& part) { return std::abs(part.delta); });
}

// The causes of idle time follow the kinds of work, and go under one part.
void gather_idle_time(Parts& parts) {
  const std::vector<TimePart> outline = parts_of(TimeSplit());
  Comparison::Part idle{outline.back().key, outline.back().title};
  for (std::size_t i = outline.size() - 1; i < parts.size(); ++i) {
    idle.delta += parts[i].delta;
    if (parts[i].delta != 0) idle.causes.push_back(parts[i]);
  }
  put_largest_first(idle.causes);
  parts.resize(outline.size());
  parts.back() = std::move(idle);
}

// By rank, the time that is not communication.
using OwnTimes = std::map<std::int64_t, double>;

// The rank whose own time has grown by most of the change, if no other's comes near.
std::optional<std::pair<std::int64_t, Nanos>> late_rank(const BothSides<OwnTimes>& own,
                                                        Nanos delta) {
  std::vector<std::pair<std::int64_t, Nanos>> growths;
  for (const auto& [rank, time] : own[kAfter]) {
    if (own[kBefore].contains(rank))
      growths.emplace_back(rank, std::llround(time - own[kBefore].at(rank)));
  }
  std::ranges::sort(growths, std::greater(), &std::pair<std::int64_t, Nanos>::second);
  if (growths.size() < 2 || growths[0].second < delta / 2 ||
      growths[1].second > growths[0].second / 2)
    return std::nullopt;
  return growths[0];
}

}  // namespace

void explain_change(const Samples& samples, Comparison& result) {
  const MetricKey headline = *result.headline;
  if (is_of_steps(headline) && !result.by_step) return;
  const Nanos delta = *mean_of(values_of(samples[kAfter], headline)) -
                      *mean_of(values_of(samples[kBefore], headline));
  const auto has_gpu = [](const SteppedRun& run) { return run.totals().gpu_busy.has_value(); };
  const bool on_gpu = has_gpu(samples[kBefore][0][0]);
  if (headline == MetricKey::GpuTime || headline == MetricKey::CpuSelf ||
      !all_runs(samples, [&](const SteppedRun& run) {
        return (run.run().timeline || run.run().digest) && has_gpu(run) == on_gpu;
      }))
    return;
  const std::vector<TimePart> names = on_gpu ? parts_of(GpuAccount()) : parts_of(HostAccount());
  BothSides<Times> means = {Times(names.size()), Times(names.size())};
  BothSides<OwnTimes> own;
  parallel_for(2, [&](std::size_t side) {
    const auto count = static_cast<double>(samples[side].size());
    for (const Sample& sample : samples[side]) {
      for (const SteppedRun& run : sample) {
        Times times(names.size());
        const auto add_times = run.run().digest ? add_digest : on_gpu ? add_gpus : add_host;
        add_times(run, timed_windows(run, sample, headline), 1 / count, times);
        means[side] += times / static_cast<double>(sample.size());
        for (std::size_t i = 0; sample.size() > 1 && i < names.size(); ++i)
          own[side][*run.run().rank] += names[i].key.ends_with("communication") ? 0 : times[i];
      }
    }
  });
  Parts parts;
  Nanos rest = delta;
  for (std::size_t i = 0; i < names.size(); ++i) {
    parts.push_back(
        {names[i].key, names[i].title, std::llround(means[kAfter][i] - means[kBefore][i])});
    rest -= parts.back().delta;
  }
  // Rounding leaves a few nanoseconds. More is left by a run with nothing timed in it.
  if (std::abs(rest) > std::ssize(names) + std::abs(delta) / 1'000'000) return;
  std::ranges::max_element(parts, {}, [](const Comparison::Part& part) {
    return std::abs(part.delta);
  })->delta += rest;
  if (on_gpu) gather_idle_time(parts);
  put_largest_first(parts);
  if (delta > 0 && parts[0].key.ends_with("communication"))
    result.late_rank = late_rank(own, delta);
  if (const Nanos unrecorded = *result.metric(headline).delta() - delta; unrecorded != 0)
    parts.push_back({kUnrecordedPart, "Not in the recorded steps", unrecorded});
  result.explanation = std::move(parts);
}

}  // namespace warpsight

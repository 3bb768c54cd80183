#include "analysis/compare/samples.h"

#include <algorithm>
#include <cmath>
#include <map>

#include <boost/math/distributions/students_t.hpp>

namespace warpsight {
namespace {

MaybeNanos value_of(const AnalysedRun& run, MetricKey key) {
  switch (key) {
    case MetricKey::StepTime:
      return step_time(run.steps);
    case MetricKey::Wall:
      return run.totals.wall;
    case MetricKey::GpuTime:
      return run.totals.gpu_time;
    default:
      return run.totals.cpu_self;
  }
}

MaybeNanos mean_of(const std::vector<MaybeNanos>& values) {
  long double sum = 0;
  for (const MaybeNanos& value : values) {
    if (!value) return std::nullopt;
    sum += static_cast<long double>(*value);
  }
  return std::llround(sum / static_cast<long double>(values.size()));
}

// The mean of the logarithms, the variance of that mean, and the degrees of freedom.
struct LogMean {
  explicit LogMean(const std::vector<MaybeNanos>& values)
      : freedom(static_cast<double>(values.size() - 1)) {
    const auto log_of = [](MaybeNanos value) {
      return std::log(static_cast<double>(std::max<Nanos>(*value, 1)));
    };
    const double count = freedom + 1;
    for (const MaybeNanos& value : values) mean += log_of(value) / count;
    for (const MaybeNanos& value : values)
      variance += std::pow(log_of(value) - mean, 2) / (freedom * count);
  }

  double freedom;
  double mean = 0;
  double variance = 0;
};

// Welch's 95 % interval for after over before, less one.
std::pair<double, double> relative_interval(const LogMean& before, const LogMean& after) {
  const double variance = before.variance + after.variance;
  double margin = 0;
  if (variance > 1e-24) {
    const double freedom = variance * variance /
                           (before.variance * before.variance / before.freedom +
                            after.variance * after.variance / after.freedom);
    margin = boost::math::quantile(boost::math::students_t(freedom), 0.975) * std::sqrt(variance);
  }
  const double centre = after.mean - before.mean;
  return {std::expm1(centre - margin), std::expm1(centre + margin)};
}

}  // namespace

std::vector<Sample> samples_of(const std::vector<AnalysedRunPtr>& runs) {
  std::vector<Sample> jobs;
  std::vector<Sample> singles;
  std::map<std::int64_t, std::size_t> times_seen;
  for (const AnalysedRunPtr& run : runs) {
    if (!run->run->rank) {
      singles.push_back({run});
      continue;
    }
    // A rank that comes again belongs to the next job.
    const std::size_t job = times_seen[*run->run->rank]++;
    if (job == jobs.size()) jobs.emplace_back();
    jobs[job].push_back(run);
  }
  jobs.insert(jobs.end(), singles.begin(), singles.end());
  return jobs;
}

MaybeNanos value_of(const Sample& sample, MetricKey key) {
  std::vector<MaybeNanos> values;
  for (const AnalysedRunPtr& run : sample) values.push_back(value_of(*run, key));
  const MaybeNanos mean = mean_of(values);
  if (!mean || key == MetricKey::StepTime) return mean;
  if (key == MetricKey::Wall) return *std::ranges::max_element(values);
  Nanos sum = 0;
  for (const MaybeNanos& value : values) sum += *value;
  return sum;
}

MetricChange judge_change(const std::vector<MaybeNanos>& before,
                          const std::vector<MaybeNanos>& after, double min_change) {
  MetricChange change{mean_of(before), mean_of(after)};
  const std::optional<double> ratio = change.ratio();
  if (!ratio) return change;
  if (std::min(before.size(), after.size()) < kSamplesForInterval) {
    if (std::abs(*ratio - 1) > std::max(kUnmeasuredNoise, min_change))
      change.verdict = *ratio < 1 ? Verdict::Faster : Verdict::Slower;
    return change;
  }
  const auto [low, high] = relative_interval(LogMean(before), LogMean(after));
  const auto in_nanos = [&](double relative) {
    return std::llround(
        std::min(relative * static_cast<double>(*change.before), static_cast<double>(kMaxTime)));
  };
  change.interval = Interval{in_nanos(low), in_nanos(high)};
  if (high < -min_change) change.verdict = Verdict::Faster;
  if (low > min_change) change.verdict = Verdict::Slower;
  if (low >= -min_change && high <= min_change) change.verdict = Verdict::Same;
  return change;
}

}  // namespace warpsight

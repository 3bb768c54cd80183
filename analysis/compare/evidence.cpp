#include "analysis/compare/evidence.h"

#include <algorithm>
#include <cmath>

#include <boost/math/distributions/students_t.hpp>

#include "base/statistics.h"

namespace warpsight {
namespace {

constexpr double kFalseAlarmRate = 0.05;
constexpr double kNoNoise = 1e-12;

// Doubles are exact enough, and several times faster than Boost's default of long doubles.
using Student = boost::math::students_t_distribution<
    double, boost::math::policies::policy<boost::math::policies::promote_double<false>>>;

double margin_of(double error, double freedom) {
  return error < kNoNoise ? 0 : quantile(Student(freedom), 1 - kFalseAlarmRate / 2) * error;
}

bool has_enough_samples(const MetricChange& change) {
  return std::min(change.samples[kBefore].size(), change.samples[kAfter].size()) >=
         kSamplesForInterval;
}

// Welch's test of after against before. Noise is relative, so it works on logarithms, unless some
// run has no time at all in the row.
class Welch {
 public:
  Welch(const MetricChange& change, double min_change)
      : base_(static_cast<double>(std::max<Nanos>(*change.before, 1))),
        on_logs_(std::ranges::min(change.samples[kBefore]) > 0 &&
                 std::ranges::min(change.samples[kAfter]) > 0),
        lowest_same_(on_logs_ ? std::log1p(-std::min(min_change, 0.999)) : -min_change),
        highest_same_(on_logs_ ? std::log1p(min_change) : min_change) {
    double variance = 0;
    double spread_of_variance = 0;
    for (const std::size_t side : kSides) {
      const auto count = static_cast<double>(change.samples[side].size());
      double mean = 0;
      double of_one = 0;
      for (const Nanos value : change.samples[side]) mean += scaled(value) / count;
      for (const Nanos value : change.samples[side])
        of_one += std::pow(scaled(value) - mean, 2) / (count - 1);
      centre_ += side == kAfter ? mean : -mean;
      variance_of_one_ += of_one;
      squared_variances_ += of_one * of_one;
      variance += of_one / count;
      spread_of_variance += std::pow(of_one / count, 2) / (count - 1);
    }
    error_ = std::sqrt(variance);
    if (error_ >= kNoNoise) freedom_ = variance * variance / spread_of_variance;
    margin_ = margin_of(error_, freedom_);
  }

  Interval interval() const { return {in_nanos(centre_ - margin_), in_nanos(centre_ + margin_)}; }
  double detectable() const { return relative(highest_same_ + margin_); }

  Verdict verdict() const {
    if (beyond() > margin_) return centre_ < 0 ? Verdict::Faster : Verdict::Slower;
    return -beyond() >= margin_ ? Verdict::Same : Verdict::Inconclusive;
  }
  double p_value() const {
    if (beyond() <= 0) return 1;
    return error_ < kNoNoise ? 0 : 2 * cdf(complement(Student(freedom_), beyond() / error_));
  }
  bool would_settle(std::size_t runs) const {
    const auto count = static_cast<double>(runs);
    // A side that is much noisier than the other leaves only its own degrees of freedom.
    const double freedom =
        error_ < kNoNoise ? 1
                          : (count - 1) * variance_of_one_ * variance_of_one_ / squared_variances_;
    return margin_of(std::sqrt(variance_of_one_ / count), freedom) < std::abs(beyond());
  }

 private:
  double scaled(Nanos value) const {
    const double share = static_cast<double>(value) / base_;
    return on_logs_ ? std::log(share) : share;
  }
  double relative(double change) const { return on_logs_ ? std::expm1(change) : change; }
  Nanos in_nanos(double change) const {
    constexpr auto kMost = static_cast<double>(kMaxTime);
    return std::llround(std::clamp(relative(change) * base_, -kMost, kMost));
  }
  // How far the change lies outside those that do not matter. Negative inside.
  double beyond() const { return std::max(lowest_same_ - centre_, centre_ - highest_same_); }

  double base_;
  bool on_logs_;
  double lowest_same_;
  double highest_same_;
  double centre_ = 0;
  double variance_of_one_ = 0;  // Of the difference between one run and another.
  double squared_variances_ = 0;
  double error_ = 0;
  double freedom_ = 1;
  double margin_ = 0;
};

}  // namespace

MetricChange change_between(BothSides<std::vector<Nanos>> samples) {
  const MaybeNanos before = mean_of(samples[kBefore]);
  const MaybeNanos after = mean_of(samples[kAfter]);
  return {before, after, std::move(samples)};
}

void judge(MetricChange& change, double min_change) {
  if (has_enough_samples(change)) {
    const Welch welch(change, min_change);
    change.interval = welch.interval();
    change.p_value = welch.p_value();
    change.verdict = welch.verdict();
  } else if (const std::optional<double> ratio = change.ratio();
             ratio && std::abs(*ratio - 1) > detectable_change(change, min_change)) {
    change.verdict = *ratio < 1 ? Verdict::Faster : Verdict::Slower;
  }
}

// Benjamini and Hochberg's procedure.
void judge_together(std::span<MetricChange* const> changes, double min_change) {
  std::vector<MetricChange*> tested;
  for (MetricChange* change : changes) {
    if (!has_enough_samples(*change) || (change->before == 0 && change->after == 0)) continue;
    judge(*change, min_change);
    tested.push_back(change);
  }
  std::ranges::sort(tested, {}, [](const MetricChange* change) { return *change->p_value; });
  for (std::size_t rank = tested.size(); rank > 0; --rank) {
    MetricChange& change = *tested[rank - 1];
    if (*change.p_value * static_cast<double>(tested.size()) <=
        kFalseAlarmRate * static_cast<double>(rank))
      break;
    if (change.is_called()) change.verdict = Verdict::Inconclusive;
  }
}

double detectable_change(const MetricChange& change, double min_change) {
  return has_enough_samples(change) ? Welch(change, min_change).detectable()
                                    : std::max(kUnmeasuredNoise, min_change);
}

std::optional<std::size_t> runs_needed(const MetricChange& change, double min_change) {
  constexpr std::size_t kMostRuns = 200;
  if (!has_enough_samples(change)) return kSamplesForInterval;
  const Welch welch(change, min_change);
  const std::size_t so_far =
      std::min(change.samples[kBefore].size(), change.samples[kAfter].size());
  for (std::size_t runs = so_far + 1; runs <= kMostRuns; ++runs) {
    if (welch.would_settle(runs)) return runs;
  }
  return std::nullopt;
}

}  // namespace warpsight

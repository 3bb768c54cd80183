#include "analysis/compare/evidence.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include <boost/math/distributions/students_t.hpp>

#include "base/statistics.h"

namespace warpsight {
namespace {

constexpr double kFalseAlarmRate = 0.05;
constexpr double kNoNoise = 1e-12;

// Doubles are exact enough, and several times faster than Boost's default of long doubles.
using Student = boost::math::students_t_distribution<
    double, boost::math::policies::policy<boost::math::policies::promote_double<false>>>;

// The t of an interval that holds after every pair at once: Wang and Ramdas, "Anytime-valid t-tests
// and confidence sequences for Gaussian means with unknown variance" (2023). The prior suits
// changes of about three standard deviations, and lets three pairs be enough for a very clear one.
double t_for_any_look(double pairs) {
  constexpr double kPriorPrecision = 0.1;
  // Their level is an upper bound, and a loose one. At this level, a simulated series that is
  // looked at after each of a thousand pairs is ever wrong in just under kFalseAlarmRate.
  constexpr double kLevel = 0.075;
  const double weight = pairs + kPriorPrecision;
  const double reach =
      weight * (1 - std::pow(kLevel * kLevel * kPriorPrecision / weight, 1 / pairs));
  return std::sqrt((pairs - 1) * reach / (pairs - reach));
}

double margin_of(double error, double freedom, Design design) {
  if (error < kNoNoise) return 0;
  return error * (design == Design::OpenEnded
                      ? t_for_any_look(freedom + 1)
                      : quantile(Student(freedom), 1 - kFalseAlarmRate / 2));
}

// A t-test of after against before: Welch's, or for pairs Student's of their differences. Noise is
// relative, so it works on logarithms, unless some run has no time at all in the row.
class TTest {
 public:
  TTest(const MetricChange& change, double min_change)
      : design_(change.samples[kBefore].size() == change.samples[kAfter].size() ? change.design
                                                                                : Design::Unpaired),
        base_(static_cast<double>(std::max<Nanos>(*change.before, 1))),
        on_logs_(std::ranges::min(change.samples[kBefore]) > 0 &&
                 std::ranges::min(change.samples[kAfter]) > 0),
        lowest_same_(on_logs_ ? std::log1p(-std::min(min_change, 0.999)) : -min_change),
        highest_same_(on_logs_ ? std::log1p(min_change) : min_change) {
    BothSides<std::vector<double>> terms;
    for (const Nanos value : change.samples[kBefore]) terms[kBefore].push_back(-scaled(value));
    for (const Nanos value : change.samples[kAfter]) terms[kAfter].push_back(scaled(value));
    if (design_ == Design::Unpaired) {
      add_term(terms[kBefore]);
    } else {
      std::ranges::transform(terms[kBefore], terms[kAfter], terms[kAfter].begin(), std::plus());
    }
    add_term(terms[kAfter]);
    error_ = std::sqrt(variance_);
    if (error_ >= kNoNoise) freedom_ = variance_ * variance_ / spread_of_variance_;
    margin_ = margin_of(error_, freedom_, design_);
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
    // Pairs that are added after a look need the wider bound.
    const Design design = design_ == Design::Paired ? Design::OpenEnded : design_;
    return margin_of(std::sqrt(variance_of_one_ / count), freedom, design) < std::abs(beyond());
  }

 private:
  // Adds the mean of independent values to the change.
  void add_term(const std::vector<double>& values) {
    const auto count = static_cast<double>(values.size());
    double mean = 0;
    double of_one = 0;
    for (const double value : values) mean += value / count;
    for (const double value : values) of_one += std::pow(value - mean, 2) / (count - 1);
    centre_ += mean;
    variance_of_one_ += of_one;
    squared_variances_ += of_one * of_one;
    variance_ += of_one / count;
    spread_of_variance_ += std::pow(of_one / count, 2) / (count - 1);
  }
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

  Design design_;
  double base_;
  bool on_logs_;
  double lowest_same_;
  double highest_same_;
  double centre_ = 0;
  double variance_of_one_ = 0;  // Of the difference between one run and another.
  double squared_variances_ = 0;
  double variance_ = 0;  // Of `centre_`.
  double spread_of_variance_ = 0;
  double error_ = 0;
  double freedom_ = 1;
  double margin_ = 0;
};

}  // namespace

bool has_enough_samples(const MetricChange& change) {
  return std::min(change.samples[kBefore].size(), change.samples[kAfter].size()) >=
         kSamplesForInterval;
}

MetricChange change_between(BothSides<std::vector<Nanos>> samples) {
  const MaybeNanos before = mean_of(samples[kBefore]);
  const MaybeNanos after = mean_of(samples[kAfter]);
  return {before, after, std::move(samples)};
}

void judge(MetricChange& change, double min_change) {
  if (has_enough_samples(change)) {
    const TTest test(change, min_change);
    change.interval = test.interval();
    change.p_value = test.p_value();
    change.verdict = test.verdict();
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
  return has_enough_samples(change) ? TTest(change, min_change).detectable()
                                    : std::max(kUnmeasuredNoise, min_change);
}

std::optional<std::size_t> runs_needed(const MetricChange& change, double min_change) {
  constexpr std::size_t kMostRuns = 200;
  if (!has_enough_samples(change)) return kSamplesForInterval;
  const TTest test(change, min_change);
  const std::size_t so_far =
      std::min(change.samples[kBefore].size(), change.samples[kAfter].size());
  for (std::size_t runs = so_far + 1; runs <= kMostRuns; ++runs) {
    if (test.would_settle(runs)) return runs;
  }
  return std::nullopt;
}

}  // namespace warpsight

// The rule by which `ab` stops, on simulated pairs of runs.

#include <cmath>
#include <random>

#include <gtest/gtest.h>

#include "analysis/compare/evidence.h"
#include "analysis/compare/gate.h"

namespace warpsight::test {
namespace {

struct SeriesOfPairs {
  double change = 0;
  double noise = 0.01;  // Of one pair.
  double min_change = kDefaultMinChange;
  std::size_t most_pairs = 40;
  double wild_share = 0;  // Of the pairs, which have five times the noise.
  Design design = Design::OpenEnded;
  std::optional<double> allowed;
  int trials = 600;
};

struct StoppingRates {
  std::array<double, 4> verdicts{};
  double regressions = 0;
  double pairs = 0;  // The mean.

  double of(Verdict verdict) const { return verdicts[index_of(verdict)]; }
  double called() const { return of(Verdict::Faster) + of(Verdict::Slower); }
};

StoppingRates stopping_rates(const SeriesOfPairs& series) {
  // NOLINTNEXTLINE(bugprone-random-generator-seed): the same cases on every run.
  std::mt19937 random(16);
  std::normal_distribution<> normal;
  std::bernoulli_distribution is_wild(series.wild_share);
  StoppingRates rates;
  for (int trial = 0; trial < series.trials; ++trial) {
    Comparison comparison{.headline = MetricKey::StepTime, .min_change = series.min_change};
    MetricChange& change = comparison.metrics[index_of(MetricKey::StepTime)];
    do {
      // The machine drifts by far more than the change, but alike for both runs of a pair.
      const double before = 1e8 * std::exp(0.2 * normal(random));
      const double noise = series.noise * (is_wild(random) ? 5 : 1) * normal(random);
      change.samples[kBefore].push_back(std::llround(before));
      change.samples[kAfter].push_back(
          std::llround(before * (1 + series.change) * std::exp(noise)));
      change = change_between(change.samples);
      change.design = series.design;
      judge(change, series.min_change);
      comparison.verdict = change.verdict;
    } while (!is_settled(comparison, series.allowed) &&
             change.samples[kAfter].size() < series.most_pairs);
    rates.verdicts[index_of(comparison.verdict)] += 1.0 / series.trials;
    rates.pairs += static_cast<double>(change.samples[kAfter].size()) / series.trials;
    if (series.allowed && judge_gate(comparison, *series.allowed).gate == Gate::Regression)
      rates.regressions += 1.0 / series.trials;
  }
  return rates;
}

TEST(Stopping, LookingAfterEveryPairRaisesNoMoreFalseAlarms) {
  EXPECT_LE(stopping_rates({.min_change = 0, .most_pairs = 200, .trials = 10'000}).called(), 0.05);
  EXPECT_LE(stopping_rates({.min_change = 0, .wild_share = 0.2, .trials = 3000}).called(), 0.05);
  // The interval for one look would not do.
  EXPECT_GT(stopping_rates({.min_change = 0, .design = Design::Paired}).called(), 0.2);
}

TEST(Stopping, AChangeAtTheThresholdIsSeldomPutOnEitherSideOfIt) {
  const StoppingRates rates = stopping_rates({.change = kDefaultMinChange, .trials = 10'000});
  EXPECT_LE(rates.of(Verdict::Slower), 0.03);
  EXPECT_LE(rates.of(Verdict::Same), 0.03);
}

TEST(Stopping, ClearCasesEndAfterAFewPairs) {
  const StoppingRates equal = stopping_rates({.noise = 0.005});
  EXPECT_GT(equal.of(Verdict::Same), 0.99);
  EXPECT_LT(equal.pairs, 6);
  const StoppingRates slower = stopping_rates({.change = 0.05, .noise = 0.02, .most_pairs = 20});
  EXPECT_GT(slower.of(Verdict::Slower), 0.95);
  EXPECT_LT(stopping_rates({.change = -0.3}).pairs, 3.1);
}

TEST(Stopping, WithAGateItGoesOnUntilThatIsClearToo) {
  EXPECT_LE(stopping_rates({.change = 0.04, .allowed = 0.05}).regressions, 0.01);
  EXPECT_GT(stopping_rates({.change = 0.06, .allowed = 0.05}).regressions, 0.99);
}

}  // namespace
}  // namespace warpsight::test

#include "analysis/compare/evidence.h"

#include <cmath>
#include <random>

#include <gtest/gtest.h>

namespace warpsight::test {
namespace {

constexpr int kTrials = 2000;

class Simulation {
 public:
  // Runs with 3 % noise, and `factor` times as slow after.
  MetricChange runs(std::size_t count, double factor) {
    BothSides<std::vector<Nanos>> samples;
    for (const std::size_t side : kSides) {
      samples[side].resize(count);
      for (Nanos& time : samples[side])
        time = std::llround(1e6 * (side == kAfter ? factor : 1) * std::exp(noise_(random_)));
    }
    return change_between(samples);
  }
  double share_called(std::size_t count, double factor, double min_change) {
    double called = 0;
    for (int trial = 0; trial < kTrials; ++trial) {
      MetricChange change = runs(count, factor);
      judge(change, min_change);
      called += change.is_called() ? 1 : 0;
    }
    return called / kTrials;
  }

 private:
  // NOLINTNEXTLINE(bugprone-random-generator-seed): the same cases on every run.
  std::mt19937 random_{1};
  std::normal_distribution<> noise_{0, 0.03};
};

TEST(Evidence, FalseAlarmsAreRareAndASlowDownIsFound) {
  Simulation simulation;
  for (const std::size_t runs : {3U, 5U, 10U})
    EXPECT_LT(simulation.share_called(runs, 1, kDefaultMinChange), 0.05);
  EXPECT_NEAR(simulation.share_called(10, 1, 0), 0.05, 0.015);  // The interval is a 95 % one.
  EXPECT_GT(simulation.share_called(5, 1.1, kDefaultMinChange), 0.85);
}

TEST(Evidence, ManyRowsDoNotMultiplyFalseAlarms) {
  Simulation simulation;
  int with_alarm = 0;
  for (int trial = 0; trial < 200; ++trial) {
    std::vector<MetricChange> rows(40);
    std::vector<MetricChange*> all(rows.size());
    for (std::size_t i = 0; i < rows.size(); ++i) all[i] = &(rows[i] = simulation.runs(5, 1));
    judge_together(all, 0);
    with_alarm += std::ranges::any_of(rows, &MetricChange::is_called) ? 1 : 0;
  }
  EXPECT_LE(with_alarm, 16);  // One by one, about 170 would have one.
}

TEST(Evidence, SaysHowManyRunsWouldSettleIt) {
  MetricChange change = change_between({{{1000, 1030, 970}, {1050, 1081, 1019}}});
  judge(change, kDefaultMinChange);
  EXPECT_EQ(change.verdict, Verdict::Inconclusive);
  // 2.9 % beyond what matters, with 3.0 % noise: t × 0.030 × √(2/n) < 0.029 from n = 10.
  EXPECT_EQ(runs_needed(change, kDefaultMinChange), 10);
  EXPECT_EQ(runs_needed(change_between({{{1000}, {1050}}}), kDefaultMinChange), 3);
}

}  // namespace
}  // namespace warpsight::test

#include "collector/record/turn_sample.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

namespace warpsight::collector {
namespace {

constexpr std::size_t kTurns = 60;
constexpr Nanos kStep = 100'000'000;

using Steps = std::vector<std::array<Nanos, 2>>;  // Before and after, a step to a turn.

Steps turns_with_noise(double noise, std::mt19937_64& random) {
  std::normal_distribution<double> factor(1, noise);
  Steps turns(kTurns);
  for (auto& turn : turns)
    turn = {std::llround(kStep * factor(random)), std::llround(kStep * factor(random))};
  return turns;
}

TurnSpread spread_of(const Steps& turns) {
  std::array<TurnTimes, 2> sides;
  for (const auto& [before, after] : turns) {
    sides[0].push_back({.time = before});
    sides[1].push_back({.time = after});
  }
  TurnSpread spread;
  spread.add_pair(sides[0], sides[1]);
  return spread;
}

std::vector<Turn> turns_of_one_step(std::size_t count) {
  std::vector<Turn> turns;
  for (std::uint32_t step = 1; step <= count; ++step) turns.push_back({.last_step = step});
  return turns;
}

TEST(TurnSample, AllAreTimedUntilAPairHasShownThatTheyAreAlike) {
  EXPECT_EQ(TurnSpread().turns_needed(kTurns, 0.01), kTurns);
  const TurnSpread even = spread_of(Steps(kTurns, {kStep, 2 * kStep}));
  EXPECT_EQ(even.turns_needed(kTurns, 0.01), 6U);
  EXPECT_EQ(even.turns_needed(kTurns, 0), kTurns);
}

TEST(TurnSample, ASlowStepNowAndThenOnOneSideOrBothKeepsAllTimed) {
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed): the test must repeat.
  for (const Nanos before : {kStep, 3 * kStep}) {
    Steps turns(kTurns, {kStep, kStep});
    turns[40] = {before, 3 * kStep};
    for (const Turn& turn : sample_of(turns_of_one_step(kTurns), spread_of(turns), 0.01, random))
      EXPECT_EQ(turn.use, Turn::Use::Timed);
  }
}

TEST(TurnSample, GivesTheChangeOfAllTurnsWithNoBiasAndWithinTheError) {
  constexpr double kError = 0.002;
  constexpr int kTrials = 2000;
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed): the test must repeat.
  Steps times = turns_with_noise(0.003, random);
  // Only the late steps are slower.
  for (std::size_t i = 45; i < kTurns; ++i) times[i][1] += kStep / 60;
  const auto ratio_in = [&](const std::vector<Turn>& turns) {
    std::array<double, 2> sum{};
    for (const Turn& turn : turns) {
      for (std::size_t side = 0; side < 2 && turn.use == Turn::Use::Timed; ++side)
        sum[side] += static_cast<double>(times[turn.last_step - 1][side]);
    }
    return sum[1] / sum[0];
  };
  const std::vector<Turn> all = turns_of_one_step(kTurns);
  double bias = 0;
  double variance = 0;
  for (int trial = 0; trial < kTrials; ++trial) {
    const double off = ratio_in(sample_of(all, spread_of(times), kError, random)) - ratio_in(all);
    bias += off / kTrials;
    variance += off * off / kTrials;
  }
  EXPECT_NEAR(bias, 0, kError / 10);
  EXPECT_NEAR(std::sqrt(variance), 0.95 * kError, kError / 10);
}

RC_GTEST_PROP(TurnSample, AStallCountsOnceWhereverItFallsAndRunningSideBySideCostsNothing, ()) {
  std::mt19937_64 random(*rc::gen::arbitrary<std::uint64_t>());
  const auto count = *rc::gen::inRange<std::size_t>(20, 200);
  const Nanos slowed = *rc::gen::inRange(kStep, 2 * kStep);
  const Nanos stall = *rc::gen::inRange(3 * kStep, 100 * kStep);
  const TurnSpread even = spread_of(Steps(kTurns, {kStep, kStep}));
  TurnTimes times;
  for (const Turn& turn : sample_of(turns_of_one_step(count), even, 0.005, random))
    times.push_back({turn.use, 1, turn.use == Turn::Use::Timed ? kStep : slowed});
  RC_ASSERT(std::ranges::count(times, Turn::Use::Timed, &TurnTime::use) == 6);
  times[*rc::gen::inRange<std::size_t>(0, count)].time += stall;
  RC_ASSERT(time_of_all(times, 0.005) == kStep * std::ssize(times) + stall);
}

}  // namespace
}  // namespace warpsight::collector

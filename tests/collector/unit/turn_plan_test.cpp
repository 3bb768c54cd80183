#include "collector/record/turn_plan.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

namespace warpsight::collector {
namespace {

constexpr Nanos kWatched = 1'000'000'000;

// Each thread ran and waited for these shares of the time.
CoreUse use_of_cores(std::size_t cores, double others,
                     const std::vector<std::pair<double, double>>& threads) {
  const auto time = [](double share) { return std::llround(share * kWatched); };
  CoreUse use{.wall = kWatched, .cores = cores, .others = time(others)};
  for (const auto& [running, waiting] : threads)
    use.threads[static_cast<pid_t>(use.threads.size())] = {time(running), time(waiting)};
  return use;
}

TEST(CoreUse, ThreadsThatFollowEachOtherCountOnce) {
  CoreUse all;
  for (pid_t helper = 2; helper < 20; ++helper)
    all.add({.wall = 100, .threads = {{1, {.running = 90}}, {helper, {.running = 50}}}});
  EXPECT_EQ(all.threads_at_work(), 2U);
}

TEST(CoreUse, OnlyWhatOtherProgramsCausedIsLost) {
  // A sleep is the program's own.
  EXPECT_EQ(use_of_cores(2, 1.5, {{0.4, 0.3}}).lost_to_others(), kWatched * 3 / 10);
  // Four threads crowd each other on two cores, and then have only half of those.
  const auto four = [](double running) { return std::vector(4, std::pair(running, 1 - running)); };
  EXPECT_EQ(use_of_cores(2, 0.01, four(0.5)).lost_to_others(), 0);
  EXPECT_EQ(use_of_cores(2, 1, four(0.25)).lost_to_others(), kWatched / 2);
  // Two threads wait side by side, which delays the program once.
  EXPECT_EQ(use_of_cores(2, 0.5, {{0.75, 0.25}, {0.75, 0.25}}).lost_to_others(), kWatched / 4);
}

Rehearsal rehearsal_of(std::uint32_t steps, Nanos step) {
  Rehearsal seen{.signal = spool::StepSignal::Optimizer, .steps = steps, .steppers = 1};
  seen.first_steps.assign(std::min<std::size_t>(steps, spool::kFirstSteps), step);
  seen.use = use_of_cores(2, 0, {{1, 0}});
  return seen;
}

TEST(TurnPlan, ASlowStepThatComesOnceIsTimedAndOneThatComesAgainIsRecordedToo) {
  Rehearsal side = rehearsal_of(100, 1000);
  side.first_steps[7] = 9000;
  EXPECT_LT(plan_turns({side, rehearsal_of(100, 1000)}).recorded + 1, 8U);
  side.first_steps[7] = 1000;
  side.first_steps[14] = side.first_steps[29] = 9000;
  EXPECT_EQ(plan_turns({side, rehearsal_of(100, 1000)}).recorded, 16U);
}

TEST(TurnPlan, EachStepOfWarmUpAddsToTheStepsThatTurnsTake) {
  Rehearsal side = rehearsal_of(4, 1000);
  EXPECT_EQ(plan_turns({side, side}).why_no_turns, "turns take 9 steps or more, and they make 4");
  side.first_steps[1] = 9000;
  EXPECT_EQ(plan_turns({side, side}).why_no_turns, "turns take 10 steps or more, and they make 4");
}

TEST(TurnPlan, WorkersThatSleepEachCostAStepOfLeadIn) {
  Rehearsal side = rehearsal_of(100, kWatched);
  side.use = use_of_cores(4, 0, {{0.3, 0}, {0.1, 0}, {0.1, 0}, {0.1, 0}});
  const TurnPlan plan = plan_turns({side, rehearsal_of(100, kWatched)});
  EXPECT_EQ(plan.lead_in, 3U);
  EXPECT_FALSE(plan.start_together);
}

RC_GTEST_PROP(TurnPlan, TurnsCoverTheStepsAndEachTimesSome, ()) {
  std::array<Rehearsal, 2> sides;
  const auto steps = *rc::gen::inRange<std::uint32_t>(0, 300);
  for (Rehearsal& side : sides) {
    side = rehearsal_of(steps, *rc::gen::inRange<Nanos>(1, 100'000'000));
    for (Nanos& time : side.first_steps) time *= *rc::gen::element(1, 1, 1, 1, 1, 1, 1, 9);
    side.use =
        use_of_cores(2, 0, std::vector(*rc::gen::inRange<std::size_t>(1, 4), std::pair(0.2, 0.0)));
  }
  const TurnPlan plan = plan_turns(sides);
  RC_ASSERT(plan.why_no_turns.empty() == (plan.method == Method::Turns));
  if (plan.method != Method::Turns) return;
  std::mt19937_64 random(*rc::gen::arbitrary<std::uint64_t>());
  std::uint32_t done = plan.start_together ? plan.warm_up : plan.recorded;
  for (const Turn& turn : turns_of(plan, random)) {
    RC_ASSERT(done + turn.lead_in < turn.last_step);
    RC_ASSERT((turn.use == Turn::Use::Timed) == (done >= plan.recorded));
    done = turn.last_step;
  }
  RC_ASSERT(done == steps);
}

}  // namespace
}  // namespace warpsight::collector

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "analysis/compare/gate.h"
#include "analysis/compare/pair_facts.h"
#include "analysis/compare/wording.h"
#include "analysis/steps/scope.h"
#include "tests/support/loops.h"
#include "tests/support/programs.h"

namespace warpsight::test {
namespace {

using testing::Contains;
using testing::Field;
using testing::HasSubstr;

// A recording whose kernels take `kernel` microseconds, and whose later steps took `step` each.
RunPtr timed_run(std::int64_t number, std::int64_t kernel, Nanos step, Nanos lost = 0,
                 Nanos outside = 1000) {
  Run run = *loop({.kernel = kernel + number}).run();
  add_pair_facts({.series = "one",
                  .number = number,
                  .recorded_steps = 4,
                  .timing = StepTiming{30, 20, 0, 20 * (step + lost), 20 * lost, true, outside}},
                 run);
  return std::make_shared<const Run>(std::move(run));
}

auto warning_of_pairs(std::string_view code) {
  return Contains(Field(&Comparison::Warning::code, code));
}

TEST(Pairs, TheirDifferencesDecideHoweverTheMachineDrifts) {
  Sides sides;
  for (const Nanos drift : {1, 3, 2, 5}) {
    const auto number = std::ssize(sides.before) + 1;
    sides.before.push_back(analyse(timed_run(number, 900, drift * 100'000 + number, 70'000)));
    sides.after.insert(sides.after.begin(), analyse(timed_run(number, 900, drift * 105'000)));
  }
  sides.after.push_back(analyse(timed_run(5, 900, 1)));  // Its partner never finished.
  const Comparison comparison = compare(sides);
  EXPECT_EQ(comparison.verdict, Verdict::Slower);
  EXPECT_EQ(headline_sentence(comparison), "step time rose by 5.0 %");
  EXPECT_THAT(evidence_sentence(comparison), HasSubstr("4 pairs of runs, taking turns"));
  EXPECT_THAT(evidence_sentence(comparison), HasSubstr("all else in the set-up and 6 early steps"));
  EXPECT_THAT(comparison.warnings, warning_of_pairs("busy_machine"));
  EXPECT_THAT(explanation_sentence(comparison), HasSubstr("a poor guide to the cause"));
}

TEST(Pairs, RecordedStepsThatMissAChangeAreAPoorGuideEvenWithNoVerdict) {
  Sides sides;
  for (const Nanos after : {900'000, 1'200'000, 1'300'000}) {
    const auto number = std::ssize(sides.before) + 1;
    sides.before.push_back(analyse(timed_run(number, 900, 1'000'000)));
    sides.after.push_back(analyse(timed_run(number, 900, after)));
  }
  const Comparison comparison = compare(sides);
  EXPECT_EQ(comparison.verdict, Verdict::Inconclusive);
  EXPECT_THAT(explanation_sentence(comparison), HasSubstr("a poor guide to the cause"));
}

TEST(Pairs, WaitsForACoreAreTakenOutOfBothSidesOrOfNeither) {
  Sides sides;
  for (const std::int64_t number : {1, 2, 3}) {
    warpsight::Run threaded = *loop({.kernel = 900 + number}).run();
    add_pair_facts({.series = "one",
                    .number = number,
                    .recorded_steps = 4,
                    .timing = StepTiming{30, 20, 0, 3'000'000, 1'000'000, false, 1000}},
                   threaded);
    sides.before.push_back(analyse(timed_run(number, 900, 100'000, 50'000)));
    sides.after.push_back(analyse(std::make_shared<const warpsight::Run>(std::move(threaded))));
  }
  EXPECT_EQ(compare(sides).verdict, Verdict::Same);
}

TEST(Pairs, ASlowerStartIsALossThatTheGateDoesNotPass) {
  Sides sides;
  for (const std::int64_t number : {1, 2, 3}) {
    sides.before.push_back(analyse(timed_run(number, 900, 100'000)));
    sides.after.push_back(analyse(timed_run(number, 900, 100'000, 0, 1'000'000)));
  }
  const Comparison comparison = compare(sides);
  EXPECT_EQ(comparison.verdict, Verdict::Same);
  EXPECT_EQ(judge_gate(comparison, 0.05).gate, Gate::CannotJudge);
}

TEST(Pairs, TheTimingIsNotUsedForAPartOfARunOrIfItMakesNoSense) {
  EXPECT_FALSE(pair_facts_of(restrict_to(*timed_run(1, 900, 1000), {.to = 2'000'000}))->timing);
  for (const char* timing :
       {"7", R"({"timed_steps": 0})", R"({"steps": 2, "timed_steps": 1, "time_ns": -5})"}) {
    const RunPtr run =
        loop({})
            .with(R"("warpsight_pair": {"number": 1}, "warpsight_timing": )" + std::string(timing))
            .run();
    EXPECT_FALSE(pair_facts_of(*run)->timing);
  }
}

TEST(Disturbances, ABusyMachineTakesBackAVerdictThatItCouldExplain) {
  const auto beside_others = [](std::int64_t kernel) {
    const Trace busy =
        loop({.kernel = kernel}).with(R"("cores_watched_ns": 100, "lost_to_others_ns": 33)");
    return compare({{analyse(loop({.kernel = 980}).run())}, {analyse(busy.run())}});
  };
  EXPECT_EQ(beside_others(1480).verdict, Verdict::Inconclusive);
  EXPECT_EQ(judge_gate(beside_others(1480), 0.05).gate, Gate::CannotJudge);
  EXPECT_EQ(beside_others(2980).verdict, Verdict::Slower);
  EXPECT_THAT(beside_others(2980).warnings, warning_of_pairs("busy_machine"));
}

TEST(Disturbances, SoDoesTheCostOfRecordingManyMoreEvents) {
  const auto whole_run = [](std::int64_t number, std::int64_t length, std::int64_t calls) {
    Trace trace;
    trace.op("solve", 0, length + number);
    for (std::int64_t at = 0; at < calls; ++at) trace.op("helper" + std::to_string(at), at, 1);
    warpsight::Run run = *trace.run();
    add_pair_facts({.number = number, .why_no_turns = "no ends of steps were seen"}, run);
    return analyse(std::make_shared<const warpsight::Run>(std::move(run)));
  };
  const auto with_calls = [&](std::int64_t calls) {
    Sides sides;
    for (const std::int64_t number : {1, 2, 3}) {
      sides.before.push_back(whole_run(number, 10'000, 0));
      sides.after.push_back(whole_run(number, 10'500, calls));
    }
    return compare(sides, {.assume_related = true});
  };
  EXPECT_EQ(with_calls(10).verdict, Verdict::Slower);
  EXPECT_EQ(with_calls(1000).verdict, Verdict::Inconclusive);
  EXPECT_THAT(with_calls(1000).warnings, warning_of_pairs("recorder_cost"));
}

}  // namespace
}  // namespace warpsight::test

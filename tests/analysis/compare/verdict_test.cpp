#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "analysis/compare/evidence.h"
#include "analysis/compare/gate.h"
#include "analysis/compare/wording.h"
#include "analysis/steps/scope.h"
#include "tests/support/loops.h"
#include "tests/support/programs.h"

namespace warpsight::test {
namespace {

using testing::Contains;
using testing::Field;
using testing::HasSubstr;
using Runs = std::vector<AnalysedRunPtr>;

Comparison diff(const Trace& before, const Trace& after) {
  return compare({{analyse(before.run())}, {analyse(after.run())}});
}

Gate gate_of(const Comparison& comparison, double allowed = 0.05) {
  return judge_gate(comparison, allowed).gate;
}

auto warns(std::string_view code) {
  return Field(&Comparison::warnings, Contains(Field(&Comparison::Warning::code, code)));
}

// Requests one after another, with no marks.
Trace requests(std::int64_t count, std::int64_t each) {
  Trace trace;
  for (std::int64_t at = 0; at < count * each; at += each)
    trace.kernel("gemm", at, at + 2, each - 2);
  return trace;
}

Runs loops_of(const std::vector<std::int64_t>& kernels) {
  Runs runs;
  runs.reserve(kernels.size());
  for (const std::int64_t kernel : kernels) runs.push_back(analyse(loop({.kernel = kernel}).run()));
  return runs;
}

TEST(Verdict, AProgramThatFailedIsNeverFasterAndNeverPasses) {
  const Comparison crashed = diff(loop({}), loop({.kernel = 480}).with(R"("exit_status": 1)"));
  EXPECT_EQ(crashed.verdict, Verdict::Inconclusive);
  EXPECT_THAT(crashed, warns("different_work"));
  EXPECT_EQ(gate_of(crashed, 5), Gate::CannotJudge);
  const Comparison slower = diff(loop({}), loop({.kernel = 1980}).with(R"("exit_status": 1)"));
  EXPECT_EQ(gate_of(slower), Gate::Regression);
  EXPECT_EQ(gate_of(slower, 5), Gate::CannotJudge);
  EXPECT_EQ(diff(loop({}), loop({.kernel = 480}).with(R"("exit_status": 130)")).verdict,
            Verdict::Faster);
}

TEST(Verdict, FewerCallsOfEverythingAreNoSpeedUp) {
  for (const Comparison& less : {diff(requests(40, 500), requests(20, 500)),
                                 diff(loop({.launches = 4}), loop({.launches = 2}))}) {
    EXPECT_EQ(less.verdict, Verdict::Inconclusive);
    EXPECT_THAT(less, warns("different_work"));
    EXPECT_EQ(gate_of(less), Gate::CannotJudge);
  }
  EXPECT_EQ(diff(loop({.launches = 2}), loop({.launches = 4})).verdict, Verdict::Slower);
  EXPECT_EQ(diff(loop({.launches = 4}), loop({.kernel = 400, .launches = 2})).verdict,
            Verdict::Faster);
  EXPECT_EQ(diff(requests(40, 500), requests(40, 250)).verdict, Verdict::Faster);
}

TEST(Verdict, TheSameWorkInMoreStepsComparesAsAWhole) {
  const Comparison comparison =
      diff(loop({.steps = 4, .launches = 4}), loop({.steps = 8, .launches = 2}));
  EXPECT_EQ(comparison.headline, MetricKey::Wall);
  EXPECT_EQ(comparison.verdict, Verdict::Inconclusive);
  EXPECT_TRUE(comparison.metric(MetricKey::StepTime).data_missing);
}

TEST(Verdict, AFirstCallThatSetsUpIsNotInTheTimePerCall) {
  const auto layers = [](std::int64_t count) {
    Trace trace;
    for (std::int64_t step = 0, now = 0; step < 6; ++step) {
      const std::int64_t start = now;
      for (std::int64_t layer = 0; layer < count; ++layer) {
        const std::int64_t time = now == 0 ? 90'000 : 100;
        trace.op("aten::addmm", now, time);
        now += time;
      }
      trace.slice("user_annotation", "ProfilerStep#" + std::to_string(step), start, now - start);
    }
    return trace;
  };
  const Comparison comparison = diff(layers(10), layers(12));
  for (const RowChanges* rows : {&comparison.ops, &comparison.host}) {
    EXPECT_EQ(rows->at(0).per_call().before, 100'000);
    EXPECT_EQ(rows->at(0).per_call().after, 100'000);
  }
}

TEST(Verdict, WindowsCompareByTheCall) {
  const Comparison comparison = diff(requests(80, 500), requests(40, 1000));
  EXPECT_EQ(comparison.headline, MetricKey::TimePerCall);
  EXPECT_EQ(comparison.metric(MetricKey::TimePerCall).after, 1'000'000);
  EXPECT_EQ(gate_of(comparison), Gate::Regression);
  EXPECT_EQ(comparison.kernels.at(0).per_call().after, 998'000);

  const auto cut = [](const Trace& trace) {
    return Runs{analyse(
        std::make_shared<const warpsight::Run>(restrict_to(*trace.run(), {.to = 20'000'000})))};
  };
  EXPECT_EQ(compare({cut(requests(100, 300)), cut(requests(100, 900))}).verdict, Verdict::Slower);
}

TEST(Verdict, StepsCompareAtEqualBatchInTheMixOfBefore) {
  const Served small{"step[DECODE bs=8]", 1000};
  const Served large{"step[DECODE bs=32]", 4000};
  const Served slow_small{small.mark, 1200};
  const Comparison comparison =
      diff(served({small, large, large, large}),
           served({slow_small, slow_small, slow_small, {large.mark, 4800}}));
  EXPECT_EQ(comparison.metric(MetricKey::StepTime).before, 3'250'000);
  EXPECT_EQ(comparison.metric(MetricKey::StepTime).after, 3'900'000);
  EXPECT_EQ(comparison.explanation.at(0).delta, 650'000);
  EXPECT_EQ(comparison.kernels.at(0).per_step.delta(), 650'000);
  EXPECT_EQ(figures_to_show(comparison).at(0).rates, "8,000 → 6,667");

  const Comparison apart = diff(served({large, large}), served({small, small}));
  EXPECT_EQ(apart.verdict, Verdict::Inconclusive);
  EXPECT_EQ(gate_of(apart), Gate::CannotJudge);
}

TEST(Verdict, ACaptureIsNoRunToCompareWithItsReplay) {
  Trace capture;
  capture.slice("user_annotation", "ProfilerStep#0", 0, 100)
      .kernel("fill", 0, 2, 1)
      .slice("cuda_runtime", "cudaStreamBeginCapture", 5, 1);
  for (std::int64_t at = 10; at < 90; at += 10)
    capture.slice("cuda_runtime", "cudaLaunchKernel", at, 2);
  const Comparison comparison =
      diff(loop({}), capture.slice("cuda_runtime", "cudaStreamEndCapture", 95, 1));
  EXPECT_EQ(comparison.verdict, Verdict::Inconclusive);
  EXPECT_THAT(comparison, warns("different_work"));
}

TEST(Verdict, TimeThatGrowsBetweenTheMarksIsASlowDown) {
  const Comparison comparison = diff(loop({}), loop({.between = 1500}));
  EXPECT_EQ(comparison.headline, MetricKey::StepPeriod);
  EXPECT_EQ(gate_of(comparison), Gate::Regression);
  EXPECT_EQ(comparison.explanation.at(0).delta, 1'500'000);
}

Trace steps_of_length(const std::vector<std::int64_t>& times) {
  std::vector<Served> steps;
  steps.reserve(times.size());
  for (const std::int64_t time : times)
    steps.push_back({"ProfilerStep#" + std::to_string(steps.size()), time});
  return served(steps);
}

TEST(Verdict, DoesNotTurnOnWhichSideOfTheWarmUpThresholdAStepFell) {
  const Comparison comparison = diff(steps_of_length({1950, 1000, 1000, 1000}),
                                     steps_of_length({2500, 1200, 1200, 1200, 1200}));
  EXPECT_EQ(comparison.metric(MetricKey::StepTime).before, 1'000'000);
  EXPECT_EQ(comparison.verdict, Verdict::Slower);
}

TEST(Verdict, StoppingBeforeASlowStepIsNoSpeedUp) {
  const Comparison comparison = diff(steps_of_length({1000, 1000, 1000, 1000, 5000}),
                                     steps_of_length({1150, 1150, 1150, 1150}));
  EXPECT_EQ(comparison.verdict, Verdict::Inconclusive);
  EXPECT_EQ(gate_of(comparison), Gate::CannotJudge);
}

TEST(Verdict, AnEngineThatStallsBetweenDecodeStepsIsSlower) {
  const auto serving = [](std::int64_t stall) {
    Trace trace;
    for (std::int64_t step = 0, at = 0; step < 20; ++step, at += 1010) {
      trace.slice("user_annotation", "step[DECODE bs=32]", at, 1000)
          .kernel("gemm", at, at + 5, 990);
      if (step % 5 != 2) continue;
      trace.op("schedule", at + 1000, stall);
      at += stall;
    }
    return trace;
  };
  EXPECT_EQ(gate_of(diff(serving(5), serving(6000))), Gate::Regression);
}

TEST(Verdict, AShorterContextIsNoSpeedUp) {
  const auto decoding = [](const std::string& keys, std::int64_t time) {
    const Served step{
        "execute_32_context_0(sq0sk0sqsq0sqsk0)_generation_32(sq32sk" + keys + "sqsq32sqsk9)",
        time};
    return served({step, step});
  };
  EXPECT_EQ(diff(decoding("320000", 2000), decoding("3200", 1000)).verdict, Verdict::Inconclusive);
  EXPECT_EQ(diff(decoding("320000", 2000), decoding("320000", 1000)).verdict, Verdict::Faster);
}

TEST(Verdict, PromptsOfUnknownLengthLeaveItToTheDecodeSteps) {
  const auto serving = [](std::int64_t prefill, std::int64_t decode) {
    return served({{"[Executor] _forward_step 1: 1 ctx reqs, 0 gen reqs", prefill},
                   {"[Executor] _forward_step 2: 0 ctx reqs, 1 gen reqs", decode}});
  };
  EXPECT_EQ(diff(serving(8000, 1000), serving(2000, 1000)).verdict, Verdict::Inconclusive);
  EXPECT_EQ(gate_of(diff(serving(2000, 1000), serving(8000, 1000))), Gate::CannotJudge);
  EXPECT_EQ(diff(serving(2000, 1000), serving(3000, 1500)).verdict, Verdict::Slower);
}

TEST(Gate, DoesNotPassStepsThatHaveNoCounterpart) {
  const auto serving = [](const Served& prefill) {
    std::vector<Served> steps(20, {"step[DECODE bs=4]", 1000});
    steps.insert(steps.begin() + 5, prefill);
    return served(steps);
  };
  EXPECT_EQ(gate_of(diff(serving({"step[EXTEND bs=1 toks=512]", 1000}),
                         serving({"step[EXTEND bs=1 toks=480]", 3000}))),
            Gate::CannotJudge);
}

TEST(Explanation, NamesTheRankThatTheOthersNowWaitFor) {
  const auto job = [](std::int64_t delay) {
    Runs ranks;
    for (int rank = 0; rank < 4; ++rank) {
      const std::int64_t work = rank == 2 ? 500 + delay : 500;
      Trace trace;
      trace.with(R"("distributedInfo": {"rank": )" + std::to_string(rank) + "}")
          .slice("user_annotation", "ProfilerStep#1", 0, 600 + delay)
          .kernel("gemm", 0, 0, work)
          .kernel("ncclDevKernel_AllReduce", 2, work, 600 + delay - work);
      ranks.push_back(analyse(trace.run()));
    }
    return ranks;
  };
  EXPECT_THAT(explanation_sentence(compare({job(0), job(400)})),
              HasSubstr("wait for rank 2, whose own time rose by 400.0 µs"));
}

TEST(Verdict, CopiesOfARunAreOneRun) {
  const Comparison comparison = compare({loops_of({980, 980, 980}), loops_of({990, 990, 990})});
  EXPECT_EQ(comparison.sides[kBefore].samples, 1);
  EXPECT_NE(comparison.verdict, Verdict::Same);
  EXPECT_THAT(comparison, warns("repeated_run"));
}

TEST(Gate, PassesOnlyIfTheIntervalEndsWithinTheLimit) {
  const Runs before = loops_of({970, 980, 990});
  EXPECT_EQ(gate_of(compare({before, loops_of({975, 985, 995})})), Gate::Pass);
  const GateResult noisy = judge_gate(compare({before, loops_of({880, 980, 1100})}), 0.05);
  EXPECT_EQ(noisy.gate, Gate::CannotJudge);
  EXPECT_THAT(noisy.reason, HasSubstr("leave room for a rise"));
  EXPECT_EQ(gate_of(compare({loops_of({900, 1000}), loops_of({910, 1010})})), Gate::CannotJudge);
  // A change too small to be called is still over a tighter limit.
  EXPECT_EQ(gate_of(compare({before, loops_of({1070, 1080, 1090})}, {0.2})), Gate::Regression);
}

TEST(Gate, DoesNotPassALossThatTheHeadlineLeavesOut) {
  const Comparison comparison = diff(loop({.set_up = 1000}), loop({.set_up = 9000}));
  EXPECT_EQ(comparison.metric(MetricKey::StepTime).delta(), 0);
  EXPECT_EQ(gate_of(comparison), Gate::CannotJudge);
  EXPECT_THAT(evidence_sentence(comparison), HasSubstr("outside the steady steps rose by 8.00 ms"));

  EXPECT_EQ(gate_of(diff(loop({}), loop({.steps = 9, .compiles_in = {0}}))), Gate::CannotJudge);

  const auto serving = [](std::int64_t prefill, std::int64_t decode) {
    return served({{"step[EXTEND bs=1 toks=512]", prefill},
                   {"step[DECODE bs=1]", decode},
                   {"step[DECODE bs=1]", decode}});
  };
  EXPECT_EQ(gate_of(diff(serving(9000, 1000), serving(7000, 1500))), Gate::CannotJudge);
}

TEST(Evidence, RunsNeededUsesTheFreedomOfTheNoisierSide) {
  // 10.1 % beyond what matters, with a deviation of 10 % on one side alone: t(n − 1) / √n < 1.01
  // first holds for 7 runs. With 2n − 2 degrees of freedom it would for 6.
  MetricChange change =
      change_between({{{1'000'000, 1'000'000, 1'000'000}, {1'021'018, 1'128'399, 1'247'074}}});
  judge(change, 0.02);
  EXPECT_EQ(runs_needed(change, 0.02), 7);
}

TEST(Explanation, WithNoGpuTimeOutsideOpsIsAPartAndARow) {
  const Comparison comparison = diff(cpu_loop("", 100), cpu_loop("", 900));
  EXPECT_EQ(comparison.explanation.at(0).key, "outside_ops");
  EXPECT_EQ(comparison.explanation[0].delta, 800'000);
  EXPECT_EQ(comparison.host.at(0).name, kOutsideAnyOp);
  EXPECT_EQ(comparison.main_total().delta(), 800'000);
}

TEST(Classes, AddUpToGpuTimeAndNeverReplaceEachOther) {
  const Comparison comparison =
      diff(trace_of({{{"", "first"}, {"", "sgemm_nn", 300}, {"", "last"}}}),
           trace_of({{{"", "first"}, {"", "layer_norm_kernel", 50}, {"", "last"}}}));
  EXPECT_EQ(comparison.kernels.at(0).match, Match::Removed);
  EXPECT_EQ(comparison.classes.at(0).name, "Matrix multiply");
  Nanos sum = 0;
  for (const RowChange& row : comparison.classes) sum += *row.time.delta();
  EXPECT_EQ(sum, comparison.metric(MetricKey::GpuTime).delta());
}

}  // namespace
}  // namespace warpsight::test

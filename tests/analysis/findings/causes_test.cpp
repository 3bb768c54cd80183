#include <string>
#include <tuple>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "analysis/compare/comparison.h"
#include "analysis/compare/wording.h"
#include "analysis/findings/profile_overview.h"
#include "tests/support/sampled.h"
#include "tests/support/stories.h"

namespace warpsight::test {
namespace {

using testing::HasSubstr;
using testing::Not;

Finding finding_with_code(const Overview& overview, FindingCode code) {
  const auto found = std::ranges::find(overview.findings, code, &Finding::code);
  EXPECT_NE(found, overview.findings.end()) << finding_code(code);
  return found == overview.findings.end() ? Finding() : *found;
}

Finding first_finding(const RunPtr& run) {
  return overview_of(analyse(run)).findings.at(0);
}

std::string where_text(const Finding& finding) {
  return std::string(finding_code(finding.code)) + " " + place_of(finding);
}

const Fault kWaitForWorkers{.length = 30'000,
                            .stack = "site-packages/torch/utils/data/dataloader.py(9): _get_data",
                            .is_waiting = true,
                            .range = kLoader};

TEST(SmallOps, AreNamedWithTheirLayerDespiteOneLongGapAndFewSamples) {
  SampledProgram program{.python = {{0, 3000, "train.py(3): <module>"}}};
  for (std::int64_t step = 0; step < 5; ++step) {
    program.trace.slice("user_annotation", "ProfilerStep#" + std::to_string(step), step * 5000,
                        5000);
    for (std::int64_t op = 0; op < (step == 2 ? 440 : 500); ++op) {
      const std::string layer = op < 100 ? "Linear at head" : "RowNorm at norm";
      program.trace.slice("cpu_op", "aten::op" + std::to_string(op % 5), step * 5000 + op * 10, 5,
                          R"({"Call stack": "nn.Module: )" + layer + R"(;nn.Module: Net"})");
    }
  }
  const Finding finding = first_finding(program.sampled());
  EXPECT_EQ(where_text(finding), "host_work layer norm");
  EXPECT_THAT(finding.advice, HasSubstr("many small ops"));
}

// With samples or slices, and with a GPU or without.
class Causes : public testing::TestWithParam<std::tuple<bool, bool>> {
 protected:
  static bool is_sampled() { return std::get<0>(GetParam()); }
  static RunPtr run_with(const std::vector<Fault>& faults) {
    const SampledProgram program = sampled_loop(faults, std::get<1>(GetParam()));
    return is_sampled() ? program.sampled() : program.sliced();
  }
};
INSTANTIATE_TEST_SUITE_P(All, Causes, testing::Combine(testing::Bool(), testing::Bool()));

TEST_P(Causes, NameTheFunctionAndTellRunningFromWaiting) {
  const Finding logging = first_finding(run_with({kLogging}));
  EXPECT_EQ(where_text(logging), "host_work log_metrics (train.py:43)");
  EXPECT_THAT(logging.evidence,
              HasSubstr(is_sampled() ? "(train.py:43), running." : "(train.py:43)."));
  const Finding polling = first_finding(run_with({kPolling}));
  EXPECT_EQ(where_text(polling), "host_work poll_server (train.py:47)");
  EXPECT_THAT(polling.evidence, HasSubstr("(train.py:47), waiting."));
}

TEST(CausesInLoaders, WorkersThatStartAgainOrOnlyHandOverGetTheirOwnAdvice) {
  const auto advice_for = [](const std::string& function, bool is_waiting) {
    const Fault fault{.length = 30'000,
                      .stack = "site-packages/torch/utils/data/dataloader.py(9): " + function,
                      .is_waiting = is_waiting,
                      .range = kLoader};
    return std::string(first_finding(sampled_loop({fault}).sampled()).advice);
  };
  EXPECT_THAT(advice_for("_shutdown_workers", true), HasSubstr("persistent_workers=True"));
  EXPECT_THAT(advice_for("_get_data", false), HasSubstr("would not help"));
  EXPECT_THAT(advice_for("_get_data", true), Not(HasSubstr("would not help")));
}

TEST(CausesOfSlowSteps, AnEvaluationThatRunsTheUsualModelIsNamed) {
  const Fault evaluation{
      .length = 60'000, .stack = "train.py(30): forward;train.py(70): evaluate", .every = 4};
  EXPECT_EQ(where_text(finding_with_code(overview_of(analyse(sampled_loop({evaluation}).sampled())),
                                         FindingCode::SlowSteps)),
            "slow_steps evaluate (train.py:70)");
}

TEST_P(Causes, TwoAreBothNamed) {
  const Finding finding = first_finding(run_with({kLogging, kPolling}));
  EXPECT_THAT(finding.evidence, HasSubstr("in log_metrics (train.py:43)"));
  EXPECT_THAT(finding.evidence, HasSubstr("in poll_server (train.py:47), waiting"));
}

TEST_P(Causes, ACheckpointIsHostWorkWithARhythm) {
  const Overview overview = overview_of(
      analyse(run_with({{.length = 80'000,
                         .stack = "torch/serialization.py(9): _save;train.py(57): save_checkpoint",
                         .every = 4}})));
  EXPECT_EQ(where_text(overview.findings.at(0)), "host_work save_checkpoint (train.py:57)");
  EXPECT_THAT(overview.findings[0].evidence, HasSubstr("_save (torch/serialization.py:9)"));
  EXPECT_THAT(overview.findings[0].advice, HasSubstr("checkpoints less often"));
  EXPECT_EQ(where_text(overview.findings.at(1)), "slow_steps save_checkpoint (train.py:57)");
  EXPECT_THAT(overview.findings[1].evidence, HasSubstr("every 4 steps"));
}

TEST_P(Causes, GarbageCollectionIsAPartOfItsOwn) {
  const Overview overview =
      overview_of(analyse(run_with({{.length = 30'000,
                                     .stack = "train.py(7): tidy",
                                     .range = "Python GC",
                                     .range_args = R"({"generation": 2})"}})));
  EXPECT_EQ(where_text(overview.findings.at(0)), "garbage_collection tidy (train.py:7)");
  EXPECT_THAT(overview.findings[0].evidence, HasSubstr("30.00 ms, for generation 2"));
  EXPECT_THAT(overview.headline, HasSubstr("Bound by garbage collection"));
  EXPECT_EQ(std::ranges::count(overview.findings, FindingCode::HostWork, &Finding::code), 0);
  Nanos all = 0;
  for (const TimePart& part : overview.parts()) all += part.time;
  EXPECT_EQ(all, overview.focus.total);
}

TEST_P(Causes, ARecompilationGivesItsReason) {
  const Finding finding = first_finding(run_with(
      {{.length = 80'000,
        .stack = "site-packages/torch/_dynamo/convert_frame.py(1): _compile",
        .range = "torch.compile: forward",
        .range_args =
            R"({"function": "forward", "file": "net.py", "line": 3, "recompile reason": "tensor 'x' size mismatch at index 1"})",
        .every = 4}}));
  EXPECT_EQ(where_text(finding), "recompilation forward (net.py:3)");
  EXPECT_THAT(finding.evidence,
              HasSubstr("again 3 times, at first because: tensor 'x' size mismatch at index 1."));
  EXPECT_THAT(finding.advice, HasSubstr("mark_dynamic"));
}

TEST_P(Causes, AChangeHasARowForItsFunction) {
  const Comparison result = compare({{analyse(run_with({}))}, {analyse(run_with({kLogging}))}});
  const RowChange& row = result.host.at(0);
  EXPECT_EQ(row.name, "log_metrics (train.py)");
  EXPECT_NEAR(static_cast<double>(*row.per_step.delta()), 30e6, 2e6);
  EXPECT_EQ(remarks_on(result).at(0).name, "log_metrics (train.py:43)");
  Nanos all = 0;
  for (const RowChange& each : result.host) all += each.per_step.delta().value_or(0);
  EXPECT_NEAR(static_cast<double>(all), 30e6, 100);
}

TEST(SampledCauses, AChangeWithinTheChanceOfSamplingHasNoRow) {
  const auto logging_for = [](std::int64_t length) {
    return analyse(sampled_loop({{length, kLogging.stack}}).sampled());
  };
  const Comparison result = compare({{logging_for(30'000)}, {logging_for(30'500)}});
  EXPECT_EQ(result.host.at(0).name, kOutsideAnyOp);
  EXPECT_NEAR(static_cast<double>(*result.host[0].per_step.delta()), 500e3, 100);
}

TEST(SampledCauses, AWaitForALoaderLeadsIntoItsWorker) {
  SampledProgram program = sampled_loop({kWaitForWorkers});
  EXPECT_THAT(first_finding(program.sampled()).evidence, HasSubstr("has no samples"));
  // One worker is idle, and both still have the frames of the parent that forked them.
  const std::string forked =
      "site-packages/torch/utils/data/_utils/worker.py(1): _worker_loop;train.py(70): main";
  program.python.push_back(
      {0, 480'000,
       "train.py(37): collate;site-packages/torch/utils/data/_utils/fetch.py(5): fetch;" + forked,
       false, 200, 200});
  program.python.push_back(
      {0, 480'000, "/usr/lib/python3.11/queue.py(1): get;" + forked, true, 300, 300});
  const Finding finding = first_finding(program.sampled());
  EXPECT_EQ(where_text(finding), "data_loading collate (train.py:37)");
  EXPECT_THAT(finding.evidence, HasSubstr("wait for the loader's workers"));
  const Comparison result =
      compare({{analyse(sampled_loop({}).sampled())}, {analyse(program.sampled())}});
  EXPECT_THAT(result.host.at(0).reason, HasSubstr("mostly in collate (train.py:37)"));
}

TEST(SampledCauses, AWorkerThatOnlyWaitsForFilesIsFollowedToo) {
  SampledProgram program = sampled_loop({kWaitForWorkers});
  program.python.push_back(
      {0, 480'000,
       "train.py(9): read_file;site-packages/torch/utils/data/_utils/fetch.py(5): fetch", true, 200,
       200});
  EXPECT_EQ(where_text(first_finding(program.sampled())), "data_loading read_file (train.py:9)");
}

TEST(SampledCauses, AWaitForTheGilLeadsToTheThreadThatHoldsIt) {
  const Doing busy{0, 480'000, "train.py(60): heartbeat", false, 100, 101};
  SampledProgram program = sampled_loop(
      {{15'000, "train.py(30): forward", true}, {15'000, "train.py(31): forward", true}});
  program.python.push_back(busy);
  EXPECT_EQ(where_text(first_finding(program.sampled())), "host_work heartbeat (train.py:60)");
  // A sleep at one line is that line's, whatever else runs.
  program = sampled_loop({kPolling});
  program.python.push_back(busy);
  EXPECT_EQ(where_text(first_finding(program.sampled())), "host_work poll_server (train.py:47)");
}

TEST(SampledCauses, TheCostOfCallingOpsIsNoFunctionsFault) {
  SampledProgram program;
  for (std::int64_t step = 0; step < 10; ++step) {
    program.trace.slice("user_annotation", "ProfilerStep#" + std::to_string(step), step * 21'000,
                        21'000);
    for (std::int64_t i = 0; i < 30; ++i)
      program.trace.op("aten::add", step * 21'000 + i * 700, 500);
  }
  program.python.push_back({0, 210'000, "train.py(30): forward;train.py(85): main"});
  const Finding finding =
      finding_with_code(overview_of(analyse(program.sampled())), FindingCode::HostWork);
  EXPECT_EQ(finding.where, std::nullopt);
  EXPECT_THAT(finding.evidence, HasSubstr("No one Python function stands out"));
}

TEST(SampledCauses, ASlowStepDoesNotBlameCodeThatEveryStepRuns) {
  const Fault longer{.length = 300'000, .stack = kLogging.stack, .every = 7};
  const Overview overview = overview_of(analyse(sampled_loop({kLogging, longer}).sampled()));
  EXPECT_EQ(finding_with_code(overview, FindingCode::SlowSteps).where, std::nullopt);
}

TEST(SampledCauses, AFewSamplesNameNothing) {
  const Finding finding = finding_with_code(
      overview_of(analyse(
          sampled_loop({{.length = 4000, .stack = "train.py(1): rare", .every = 5}}).sampled())),
      FindingCode::HostWork);
  EXPECT_EQ(finding.where, std::nullopt);
  EXPECT_THAT(finding.evidence, HasSubstr("only 8 samples"));
  EXPECT_THAT(finding.evidence, Not(HasSubstr("rare")));
}

TEST(SampledCauses, ACollectionOnAnotherThreadStallsThisOne) {
  SampledProgram program = sampled_loop({kPolling});
  for (std::int64_t step = 0; step < 12; ++step)
    program.trace.on(100, 101).slice("user_annotation", "Python GC", step * 40'000, 30'000);
  const Finding finding = first_finding(program.sampled());
  EXPECT_EQ(finding.code, FindingCode::GarbageCollection);
  EXPECT_EQ(finding.where, std::nullopt) << "this thread's line only waited";
}

TEST(SampledCauses, AStallNamesTheLineThatSynchronises) {
  SampledProgram program;
  for (std::int64_t step = 0; step < 6; ++step) {
    const std::int64_t at = step * 5000;
    program.trace.slice("user_annotation", "ProfilerStep#" + std::to_string(step), at, 5000)
        .kernel("gemm", at + 5, at + 10, 4100)
        .slice("cuda_runtime", "cudaStreamSynchronize", at + 20, 4100);
    program.python.push_back({at + 15, 4110, "train.py(12): read_loss"});
  }
  for (const RunPtr& run : {program.sampled(), program.sliced()}) {
    EXPECT_EQ(where_text(finding_with_code(overview_of(analyse(run)), FindingCode::SyncStall)),
              "sync_stall read_loss (train.py:12)");
  }
}

TEST(SampledCauses, ALateRankSaysWhatItDidThatTheOtherDidNot) {
  const auto rank_with = [](int rank, const Fault& own) {
    // Both log, so that is not it.
    SampledProgram program = sampled_loop({kLogging, own});
    program.trace.with(R"("distributedInfo": {"world_size": 2, "rank": )" + std::to_string(rank) +
                       "}");
    for (std::int64_t step = 0; step < 12; ++step) {
      const std::int64_t wait = rank == 0 ? 20'000 : 0;
      program.trace.slice("user_annotation", "gloo:all_reduce", step * 60'000 + 50'000 - wait,
                          wait + 100);
    }
    return analyse(program.sampled());
  };
  const AnalysedRunPtr waiter = rank_with(0, {20'000, "train.py(85): reduce", true});
  const auto cause_with = [&](const Fault& fault) {
    return finding_with_code(profile_overview({waiter, rank_with(1, fault)}).runs[0],
                             FindingCode::LateRank);
  };
  const Finding augments = cause_with({20'000, "train.py(51): augment"});
  EXPECT_EQ(where_text(augments), "late_rank augment (train.py:51)");
  EXPECT_THAT(augments.evidence,
              HasSubstr("Rank 1 spends 20.00 ms a step more than this rank in augment"));
  EXPECT_THAT(cause_with({20'000, "train.py(7): tidy", false, "Python GC"}).evidence,
              HasSubstr("collecting garbage"));
}

TEST(SampledCauses, CollectionsAreNoSteps) {
  Trace trace;
  for (std::int64_t i = 0; i < 8; ++i) trace.slice("user_annotation", "Python GC", i * 1000, 900);
  EXPECT_TRUE(analyse(trace.run())->steps.all.empty());
}

}  // namespace
}  // namespace warpsight::test

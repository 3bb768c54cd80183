#include "analysis/findings/overview.h"

#include <random>

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "analysis/index/track_names.h"
#include "tests/support/files.h"
#include "tests/support/stories.h"

namespace warpsight::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

Overview overview(const Trace& trace) {
  return overview_of(analyse(trace.run()));
}

Overview overview(Run run) {
  return overview_of(analyse(std::make_shared<const Run>(std::move(run))));
}

// -1 if there is no such finding.
Nanos at_stake(const Overview& result, FindingCode code) {
  const auto found = std::ranges::find(result.findings, code, &Finding::code);
  return found == result.findings.end() ? -1 : found->at_stake;
}

// A kernel until 100, and one that is launched 10 before it starts at `next`.
Trace with_gap(std::int64_t next = 500) {
  return Trace().kernel("first", 0, 10, 90).kernel("second", next - 10, next, 90);
}

GapCause cause_in(const Trace& trace) {
  const Overview result = overview(trace);
  return result.gpus.at(0).gaps.largest(1, {result.gpus[0].span}).at(0).cause;
}

TEST(Overview, CountsEachMomentInOnePart) {
  Trace trace;
  trace.on(0, 7).slice("kernel", "gemm", 0, 100).slice("gpu_memcpy", "Memcpy HtoD", 140, 40);
  trace.on(0, 8).slice("kernel", "ncclKernel_AllReduce", 60, 100).slice("kernel", "add", 200, 10);
  const Overview result = overview(trace);
  EXPECT_EQ(result.gpus[0].split, (TimeSplit{110'000, 60'000, 20'000, 20'000}));
  EXPECT_EQ(result.gpus[0].overlapped_communication(), 40'000);
  EXPECT_EQ(at_stake(result, FindingCode::ExposedCommunication), 60'000);
  EXPECT_EQ(result.gpus[0].gaps[0].cause, GapCause::Unknown);
  EXPECT_THAT(result.limits, Contains(HasSubstr("no launch calls")));
}

RC_GTEST_PROP(Overview, PartsAddUpToTheSpanAndMatchACountOfEveryMicrosecond, (std::uint32_t seed)) {
  std::mt19937 random(seed);
  const auto below = [&](unsigned limit) { return static_cast<std::int64_t>(random() % limit); };
  const std::array<std::pair<const char*, const char*>, 3> kinds = {
      {{"kernel", "gemm"}, {"kernel", "ncclKernel_x"}, {"gpu_memcpy", "Memcpy DtoD"}}};
  std::vector<std::size_t> first_kind(600, kinds.size());
  Trace trace;
  for (std::int64_t step = 0; step < 4; ++step)
    trace.slice("user_annotation", "ProfilerStep#" + std::to_string(step), step * 150, 150);
  for (std::int64_t count = 1 + below(30); count > 0; --count) {
    const auto kind = static_cast<std::size_t>(below(3));
    const std::int64_t start = 1 + below(500);
    const std::int64_t length = 1 + below(40);
    trace.on(0, 7 + below(3)).slice(kinds[kind].first, kinds[kind].second, start, length);
    for (auto at = static_cast<std::size_t>(start); std::cmp_less(at, start + length); ++at)
      first_kind[at] = std::min(first_kind[at], kind);
  }
  const Overview result = overview(trace);
  const GpuOverview& gpu = result.gpus[0];
  RC_ASSERT(gpu.split.total() == gpu.span.length());
  RC_ASSERT(gpu.split.compute == 1000 * std::ranges::count(first_kind, 0));
  RC_ASSERT(gpu.split.exposed_communication == 1000 * std::ranges::count(first_kind, 1));
  RC_ASSERT(gpu.split.exposed_copies == 1000 * std::ranges::count(first_kind, 2));
  Nanos busy = 0;
  Nanos gpu_time = 0;
  for (std::size_t i = 0; i < result.steps.all.size(); ++i) {
    const Step& step = result.steps.all[i];
    RC_ASSERT(gpu.steps[i].total() == step.time());
    busy += gpu.steps[i].busy();
    gpu_time += *step.gpu_time;
  }
  RC_ASSERT(busy == gpu.split.busy());
  RC_ASSERT(gpu_time == *result.analysed->totals.gpu_time);
}

RC_GTEST_PROP(Overview, GapsAndTheirCausesAddUpToIdleTime, (std::uint32_t seed)) {
  const Overview result = overview(random_trace(seed, 60));
  for (const GpuOverview& gpu : result.gpus) {
    Nanos in_gaps = 0;
    for (std::size_t i = 0; i < gpu.gaps.size(); ++i) {
      const Gap gap = gpu.gaps[i];
      in_gaps += gap.span.length();
      RC_ASSERT(gap.explained <= gap.span.length());
      RC_ASSERT(gpu.gaps.at_time(gap.span.begin).value_or(Gap()).next == gap.next);
    }
    Nanos by_cause = 0;
    for (const GpuOverview::Idle& idle : gpu.idle_by_cause) by_cause += idle.time;
    RC_ASSERT(in_gaps == gpu.split.idle);
    RC_ASSERT(by_cause == gpu.split.idle);
  }
  Nanos in_parts = 0;
  for (const TimePart& part : result.parts()) in_parts += part.time;
  RC_ASSERT(in_parts == result.focus.total);
  RC_ASSERT(std::ranges::is_sorted(result.findings, std::greater(), &Finding::at_stake));
}

TEST(Gaps, GoToWhatTheHostWasDoing) {
  EXPECT_EQ(cause_in(with_gap()), GapCause::Launching);
  EXPECT_EQ(cause_in(with_gap(5000)), GapCause::HostWork);
  EXPECT_EQ(cause_in(with_gap().slice("user_annotation", kLoader, 120, 300)),
            GapCause::DataLoading);
  EXPECT_EQ(cause_in(with_gap().slice("overhead", "Lazy Function Loading", 120, 300)),
            GapCause::WarmUp);
  EXPECT_EQ(cause_in(with_gap().slice("overhead", "Buffer Flush", 120, 300)), GapCause::Profiler);
  EXPECT_EQ(cause_in(with_gap().slice("cuda_runtime", "cudaStreamSynchronize", 20, 85)),
            GapCause::Synchronising);
  EXPECT_EQ(cause_in(Trace().kernel("a", 0, 10, 90).kernel("b", 5, 110, 90)), GapCause::Queued);
}

TEST(Gaps, AreNotBlamedOnBystanders) {
  EXPECT_EQ(cause_in(with_gap().on(100, 101).slice("user_annotation", kLoader, 120, 300)),
            GapCause::Launching);
  // The GPU was idle already when this call began.
  EXPECT_EQ(cause_in(with_gap().slice("cuda_runtime", "cudaStreamSynchronize", 200, 5)),
            GapCause::Launching);
  EXPECT_EQ(cause_in(with_gap(90'000).slice("cuda_runtime", "cudaStreamSynchronize", 20, 85)),
            GapCause::HostWork);
}

TEST(Gaps, AStallIsFoundBehindAnotherThreadsShortWait) {
  Trace trace = with_gap().slice("cuda_runtime", "cudaStreamSynchronize", 20, 85);
  trace.on(100, 101).slice("cuda_runtime", "cudaEventSynchronize", 50, 1);
  EXPECT_EQ(cause_in(trace), GapCause::Synchronising);
}

TEST(Gaps, NameTheInnermostHostWork) {
  const Overview result = overview(with_gap(5000).op("outer", 50, 4900).op("tokenize", 200, 4500));
  EXPECT_EQ(describe(*result.run().timeline, result.gpus[0].gaps[0]),
            "The GPU was idle for 4.90 ms while the host did other work, in tokenize.");
  EXPECT_EQ(result.findings[0].title, "Host work keeps the GPU waiting");
}

TEST(Findings, DataLoadingIncludesTheFirstBatchAndLeadsToTheLoader) {
  const Overview result = overview(starved_of_data());
  ASSERT_EQ(result.findings[0].code, FindingCode::DataLoading);
  EXPECT_EQ(result.findings[0].at_stake, 1'800'000);
  EXPECT_EQ(result.run().timeline->name(result.findings[0].events[0]), kLoader);
  EXPECT_EQ(result.headline,
            "Bound by data loading: the GPU is idle for 62.0 % of a steady step of 1.00 ms.");
  EXPECT_EQ(at_stake(result, FindingCode::LaunchBound), -1);
}

TEST(Headline, PutsIdleTimeBeforeComputeButNotBeforeCommunication) {
  const auto headline = [](const char* kernel) {
    return overview(Trace().kernel(kernel, 0, 0, 600).kernel("add", 890, 900, 100)).headline;
  };
  EXPECT_THAT(headline("gemm"), HasSubstr("Partly bound by the host's launch rate"));
  EXPECT_THAT(headline("ncclKernel_AllReduce"), HasSubstr("Bound by communication"));
}

TEST(Findings, AStallRunsFromTheReturnToTheNextLaunch) {
  const Trace trace = with_gap().slice("cuda_runtime", "cudaDeviceSynchronize", 20, 85);
  EXPECT_EQ(at_stake(overview(trace), FindingCode::SyncStall), 385'000);
}

TEST(Findings, PageableCopiesCostTheirTimeAndTheGapBefore) {
  Trace trace;
  trace.kernel("first", 0, 10, 90)
      .slice("cuda_runtime", "cudaMemcpyAsync", 110, 500, R"({"correlation": 9})");
  trace.on(0, 7).slice("gpu_memcpy", "Memcpy HtoD (Pageable -> Device)", 400, 200,
                       R"({"correlation": 9})");
  EXPECT_EQ(cause_in(trace), GapCause::PageableCopy);
  EXPECT_EQ(at_stake(overview(trace), FindingCode::PageableCopy), 200'000);
}

TEST(Findings, SetUpCostsNothingWhileTheGpuIsBusy) {
  const Trace trace =
      Trace().kernel("long", 0, 10, 1000).slice("overhead", "Lazy Function Loading", 20, 900);
  EXPECT_EQ(at_stake(overview(trace), FindingCode::WarmUp), -1);
}

TEST(Findings, TimeThatBothTheGpuAndTheProfilerCoverIsTakenFromSetUpOnce) {
  const Trace trace = Trace()
                          .kernel("k", 0, 3000, 4000)
                          .slice("overhead", "Lazy Function Loading", 10, 10'000)
                          .slice("overhead", "Buffer Flush", 3000, 4000);
  EXPECT_EQ(at_stake(overview(trace), FindingCode::WarmUp), 6'010'000);
}

TEST(Findings, ACenturyOnThreeGpusDoesNotOverflow) {
  Trace trace;
  trace.on(0, 7).slice("kernel", "long", 1, 1000);
  for (int gpu = 1; gpu < 3; ++gpu) trace.on(gpu, 7).slice("kernel", "k", 4'000'000'000'000'000, 1);
  // The overflow made its share negative, and so let it through.
  for (const Finding& finding : overview(trace).findings) EXPECT_GT(finding.out_of, 0);
  EXPECT_EQ(overview(trace).gpus.size(), 3);
}

TEST(Findings, HostWorkBeforeTheFirstSteadyStepIsWarmUp) {
  Trace trace;
  trace.kernel("weights", 0, 10, 90).kernel("k", 50'090, 50'100, 100);
  for (std::int64_t step = 1; step <= 3; ++step)
    trace.kernel("k", 50'090 + 2'000 * step, 50'100 + 2'000 * step, 100);
  EXPECT_EQ(cause_in(trace), GapCause::HostWork);

  trace.on(1, 1).slice("user_annotation", "ProfilerStep#0", 0, 50'200);
  for (std::int64_t step = 1; step <= 3; ++step)
    trace.slice("user_annotation", "ProfilerStep#" + std::to_string(step), 48'200 + 2'000 * step,
                2'000);
  const Overview result = overview(trace);
  EXPECT_EQ(cause_in(trace), GapCause::WarmUp);
  EXPECT_EQ(at_stake(result, FindingCode::WarmUp), 50'200'000);
  EXPECT_EQ(at_stake(result, FindingCode::HostWork), 3 * 1'900'000);
  EXPECT_THAT(result.findings.back().evidence, HasSubstr("1 warm-up step take 50.20 ms"));
}

TEST(Findings, ImportsBeforeTheFirstKernelDoNotHideBusySteps) {
  Trace trace;
  for (std::int64_t step = 0; step < 4; ++step) {
    const std::int64_t start = 50'000 + 1'000 * step;
    trace.kernel("k", start, start + 100, 900);
    trace.on(1, 1).slice("user_annotation", "ProfilerStep#" + std::to_string(step),
                         step == 0 ? 0 : start, step == 0 ? 51'000 : 1'000);
  }
  EXPECT_THAT(overview(trace).headline, HasSubstr("computes for 90.0 % of a steady step"));
}

TEST(TrackNames, AStreamThatBeginsWithCopiesOfWeightsComputes) {
  Trace trace;
  for (std::int64_t i = 0; i < 1000; ++i)
    trace.on(0, 7).slice(i < 300 ? "gpu_memcpy" : "kernel", "work", 1 + 2 * i, 1);
  const RunPtr run = trace.run();
  EXPECT_EQ(track_caption(*run->timeline, run->timeline->tracks.at(0)).note, "compute");
}

TEST(Findings, NeedFivePercent) {
  const auto launch_bound = [](std::int64_t gap) {
    return at_stake(overview(Trace().kernel("a", 0, 0, 500).kernel("b", 501, 500 + gap, 500 - gap)),
                    FindingCode::LaunchBound);
  };
  EXPECT_EQ(launch_bound(49), -1);
  EXPECT_EQ(launch_bound(50), 50'000);
}

TEST(Findings, SmallGridsWasteTheirShareUnlessOtherStreamsFillTheDevice) {
  Trace trace;
  trace.with(R"("deviceProperties": [{"id": 0, "name": "Toy", "numSms": 80}])");
  trace.on(0, 7).slice("kernel", "small", 10, 100, R"({"device": 0, "grid": [10, 2, 1]})");
  EXPECT_EQ(at_stake(overview(trace), FindingCode::LowOccupancy), 75'000);
  trace.on(0, 8).slice("kernel", "beside", 20, 80, R"({"device": 0, "grid": [800, 1, 1]})");
  EXPECT_EQ(at_stake(overview(trace), FindingCode::LowOccupancy), -1);
}

TEST(Findings, ATraceWithNoGpuWorkSaysSo) {
  const Overview result = overview(Trace().op("aten::mm", 0, 900).op("aten::add", 900, 100));
  EXPECT_THAT(result.gpus, IsEmpty());
  EXPECT_EQ(at_stake(result, FindingCode::DominantOp), 900'000);
  EXPECT_THAT(result.limits, ElementsAre(HasSubstr("no GPU work"), HasSubstr("No steps")));
}

TEST(Findings, ATableIsLaunchBoundWhenItsGpuSpanIsMostlyEmpty) {
  EXPECT_EQ(at_stake(overview(import_one(printed_table("a", 100))), FindingCode::LaunchBound),
            900'000);
  const Overview busy = overview(import_one(printed_table("a", 900)));
  EXPECT_EQ(at_stake(busy, FindingCode::LaunchBound), -1);
  EXPECT_EQ(at_stake(busy, FindingCode::DominantOp), 900'000);
}

TEST(Findings, OneHugeAllocationInATableIsWarmUp) {
  warpsight::Run run;
  run.summary.rows = {{.name = "cudaMalloc",
                       .kind = Kind::Api,
                       .cpu_self = 90'000'000,
                       .cpu_total = 90'000'000,
                       .max = 80'000'000}};
  EXPECT_EQ(at_stake(overview(run), FindingCode::WarmUp), 80'000'000);
  run.summary.rows[0].max = 30'000'000;
  EXPECT_EQ(at_stake(overview(run), FindingCode::WarmUp), -1);
}

TEST(Findings, MeasurementsPairOnlyWhenTheRestOfTheLabelIsTheSame) {
  warpsight::Run run;
  run.measurements = {{"Profiling disabled, small", 100}, {"Profiling enabled, large", 900}};
  EXPECT_THAT(overview(run).findings, IsEmpty());
  run.measurements.push_back({"Profiling enabled, small", 250});
  EXPECT_EQ(at_stake(overview(run), FindingCode::ProfilerOverhead), 150);
}

TEST(KernelClasses, GoByTheMostTellingWord) {
  EXPECT_EQ(kernel_class("sm80_xmma_fprop_implicit_gemm", Kind::Kernel), "Convolution");
  EXPECT_EQ(kernel_class("ampere_sgemm_128x64_nn", Kind::Kernel), "Matrix multiply");
  EXPECT_EQ(kernel_class("ncclKernel_AllReduce", Kind::Kernel), "Communication");
  EXPECT_EQ(kernel_class("convert_format", Kind::Kernel), "Other kernels");
}

}  // namespace
}  // namespace warpsight::test

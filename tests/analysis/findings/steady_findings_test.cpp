#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "analysis/findings/host_gap_text.h"
#include "tests/support/loops.h"
#include "tests/support/stories.h"

namespace warpsight::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

Overview overview_for(const Trace& trace) {
  return overview_of(analyse(trace.run()));
}

std::vector<std::string_view> codes_of(const Overview& result) {
  std::vector<std::string_view> codes;
  codes.reserve(result.findings.size());
  for (const Finding& finding : result.findings) codes.push_back(finding_code(finding.code));
  return codes;
}

// Four steps of 10 ms. Each launches at `launch` a kernel that runs in its last millisecond.
template <class Add>
Trace idle_steps(std::int64_t launch, const Add& add) {
  Trace trace;
  for (std::int64_t at = 0; at < 40'000; at += 10'000) {
    trace.slice("user_annotation", "ProfilerStep#" + std::to_string(at / 10'000), at, 10'000)
        .kernel("k", at + launch, at + 9000, 1000);
    add(trace, at);
  }
  return trace;
}

TEST(SteadyState, IsWhatTheHeadlineAndTheSharesAreAbout) {
  const Overview result = overview_for(loop({.compiles_in = {0}}));
  EXPECT_EQ(result.bound, Bound::Compute);
  EXPECT_THAT(result.headline, HasSubstr("computes for 98.0 % of a steady step of 1.00 ms"));
  EXPECT_THAT(codes_of(result), ElementsAre("dominant_op", "warm_up"));
  EXPECT_EQ(result.findings[0].at_stake, 5 * 980'000);
  EXPECT_EQ(result.findings[0].out_of, 5'000'000);
}

TEST(SteadyState, CompilingAgainComesBeforeTheSlowStepsThatItCauses) {
  const Overview result = overview_for(loop({.steps = 9, .compiles_in = {2, 5, 8}}));
  EXPECT_THAT(codes_of(result), ElementsAre("recompilation", "slow_steps"));
  EXPECT_EQ(result.findings[0].at_stake, 150'000'000);
  EXPECT_THAT(result.findings[1].evidence, HasSubstr("steps 2, 5, 8"));
  EXPECT_THAT(result.findings[1].evidence, HasSubstr("is compiling"));
}

TEST(SteadyState, TheAllocatorAndHostWorkShareAGap) {
  const Overview result = overview_for(idle_steps(8990, [](Trace& trace, std::int64_t at) {
    trace.slice("cuda_runtime", "cudaFree", at + 10, 6000);
  }));
  EXPECT_THAT(codes_of(result), ElementsAre("allocator", "host_work"));
  EXPECT_EQ(result.findings[0].at_stake, 4 * 6'000'000);
  EXPECT_EQ(result.findings[1].at_stake, 4 * 3'000'000);
  EXPECT_EQ(result.bound, Bound::Host);
}

TEST(SteadyState, HostWorkInsideAnOpIsNotBlamedOnPython) {
  const auto advice = [](const char* op, std::int64_t length) {
    const Trace trace =
        idle_steps(8990, [&](Trace& steps, std::int64_t at) { steps.op(op, at + 500, length); });
    return overview_for(trace).findings.at(0).advice;
  };
  EXPECT_THAT(advice("aten::_cudnn_attention_forward", 8000), HasSubstr("enable_cudnn_sdp"));
  EXPECT_THAT(advice("aten::sort", 8000), HasSubstr("inside aten::sort, so quicker Python"));
  EXPECT_THAT(advice("aten::sort", 3000), Not(HasSubstr("aten::sort")));
  // Python may run inside the op of an autograd.Function.
  EXPECT_THAT(advice("MyFunction", 8000), Not(HasSubstr("quicker Python")));
}

TEST(SteadyState, ALongWaitAfterALaunchIsNotTheHosts) {
  const Overview result = overview_for(idle_steps(5, [](Trace& trace, std::int64_t at) {
    trace.slice("cuda_runtime", "cudaDeviceSynchronize", at + 10, 9990);
  }));
  EXPECT_THAT(codes_of(result), ElementsAre("queued"));
  EXPECT_EQ(result.bound, Bound::Unknown);
}

TEST(SteadyState, AHostThatWaitsForAnotherGpuIsNotAtWork) {
  const Overview result = overview_for(idle_steps(8990, [](Trace& trace, std::int64_t at) {
    trace.slice("cuda_runtime", "cudaDeviceSynchronize", at + 10, 8900);
  }));
  EXPECT_THAT(result.headline, HasSubstr("another GPU or thread, or work that the trace lacks"));
}

TEST(SteadyState, WaitsCostNothingIfTheGpuKeepsCatchingUp) {
  Trace trace;
  for (std::int64_t at = 0; at < 4000; at += 1000)
    trace.kernel("prompt", at, at + 5, 10).kernel("late", at + 16, at + 700, 10);
  const Overview result = overview_for(trace.kernel("prompt", 4000, 4005, 10));
  EXPECT_EQ(result.bound, Bound::Launching);
}

TEST(SteadyState, IncludesALoaderThatRunsBetweenTheMarks) {
  Trace trace = loop({.between = 3000});
  for (std::int64_t at = 1000; at < 20'000; at += 4000)
    trace.slice("user_annotation", kLoader, at, 3000);
  const Overview result = overview_for(trace);
  EXPECT_EQ(result.steps.mean, 1'000'000);
  EXPECT_EQ(result.bound, Bound::DataLoading);
  EXPECT_THAT(result.headline, HasSubstr("and the time between them"));
}

TEST(WithNoGpu, TheLargestPartIsNamed) {
  EXPECT_EQ(overview_for(cpu_loop(kLoader, 1400)).bound, Bound::DataLoading);
  EXPECT_EQ(overview_for(cpu_loop(kLoader, 1400)).findings.at(0).at_stake, 5 * 1'400'000);
  EXPECT_EQ(overview_for(cpu_loop("gloo:all_reduce", 1400)).bound, Bound::Communication);
  EXPECT_EQ(overview_for(cpu_loop("", 10)).bound, Bound::Compute);
  const Overview logging = overview_for(cpu_loop("log_metrics", 1400));
  EXPECT_EQ(logging.findings.at(0).code, FindingCode::HostWork);
  EXPECT_THAT(logging.findings[0].evidence, HasSubstr("is in log_metrics"));
}

TEST(MissingData, GivesNoConclusion) {
  Trace lost = Trace().kernel("k", 0, 5, 10);
  for (std::int64_t at = 100; at < 1000; at += 100)
    lost.slice("cuda_runtime", "cudaLaunchKernel", at, 5,
               R"({"correlation": )" + std::to_string(at) + "}");
  EXPECT_EQ(overview_for(lost).bound, Bound::Unknown);
  EXPECT_THAT(overview_for(lost).findings, testing::IsEmpty());
  const Trace waits = Trace().op("aten::mm", 0, 10).op("aten::_local_scalar_dense", 10, 990);
  EXPECT_THAT(overview_for(waits).headline, HasSubstr("for a device"));
}

TEST(HostGaps, SayWhatIsKnown) {
  const Overview result = overview_for(idle_steps(8990, [](Trace& trace, std::int64_t at) {
    trace.op("aten::zeros", at, 100).op("aten::mm", at + 8980, 100);
  }));
  const Timeline& timeline = *result.run().timeline;
  const std::optional<HostGap> gap = host_gap_at(timeline, *result.steps.thread, 15'000'000);
  ASSERT_TRUE(gap);
  EXPECT_EQ(gap->span, (Interval{10'100'000, 18'980'000}));
  EXPECT_THAT(describe(result, *gap), Contains(HasSubstr("between aten::zeros and aten::mm")));
  EXPECT_THAT(describe(result, *gap), Contains("That is 88.8 % of the time of step 1."));
  EXPECT_THAT(describe(result, *gap), Contains("The GPU was idle for 100.0 % of it."));
  EXPECT_FALSE(host_gap_at(timeline, *result.steps.thread, 10'050'000));
}

}  // namespace
}  // namespace warpsight::test

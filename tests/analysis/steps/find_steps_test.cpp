#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "analysis/findings/overview.h"
#include "analysis/steps/marks.h"
#include "tests/support/stories.h"

namespace warpsight::test {
namespace {

// Six like layers of two kernels each, which take 600 µs.
void add_layers(Trace& trace, std::int64_t at) {
  for (std::int64_t layer = at; layer < at + 600; layer += 100) {
    trace.slice("user_annotation", "layer", layer, 90).kernel("gemm", layer + 1, layer + 5, 30);
    trace.kernel("gelu", layer + 50, layer + 55, 10);
  }
}

Trace decoder(int passes, int embeddings = 1) {
  Trace trace;
  for (std::int64_t pass = 0; pass < passes; ++pass) {
    for (std::int64_t at = pass * 1000; at < pass * 1000 + embeddings * 20; at += 20)
      trace.op("aten::embedding", at, 10).kernel("gather", at + 1, at + 5, 5);
    add_layers(trace, pass * 1000 + 100);
  }
  return trace;
}

Steps steps_of(const Trace& trace, std::string_view range = {}) {
  return warpsight::steps_of(*analyse(trace.run()), range);
}

TEST(FindSteps, TakesPassesAndNeverLayers) {
  const Steps found = steps_of(decoder(4));
  EXPECT_EQ(found.source, StepSource::Repetition);
  ASSERT_EQ(found.all.size(), 4);
  EXPECT_EQ(found.all[1].span, (Interval{1'000'000, 2'000'000}));
  EXPECT_EQ(steps_of(decoder(4, 3)).all.size(), 4);
  EXPECT_EQ(steps_of(decoder(1)).source, StepSource::None);
  EXPECT_EQ(steps_of(decoder(1, 3)).source, StepSource::None);
  EXPECT_EQ(steps_of(decoder(1, 0)).source, StepSource::None);
}

TEST(FindSteps, ALaunchSequenceCountsIfEachRoundReadsItsResult) {
  Trace trace;
  for (std::int64_t round = 0; round < 5; ++round) {
    const std::string args = R"({"correlation": )" + std::to_string(1000 + round) + "}";
    add_layers(trace, round * 1000);
    trace.slice("cuda_runtime", "cudaMemcpy", round * 1000 + 700, 50, args);
    trace.on(0, 7).slice("gpu_memcpy", "Memcpy DtoH", round * 1000 + 710, 20, args).on(100, 100);
  }
  EXPECT_EQ(steps_of(trace).all.size(), 5);
}

TEST(FindSteps, EndsStepsWithTheOptimizer) {
  Trace trace;
  for (std::int64_t at = 0; at < 3000; at += 1000) {
    add_layers(trace, at);
    trace.slice("user_annotation", "Optimizer.step#SGD.step", at + 800, 100);
  }
  const Steps found = steps_of(trace);
  EXPECT_EQ(found.source, StepSource::Optimizer);
  ASSERT_EQ(found.all.size(), 3);
  EXPECT_EQ(found.all[2].span, (Interval{1'900'000, 2'900'000}));
}

TEST(FindSteps, UnevenStepsWithoutAGpuAreNotTakenInPairs) {
  Trace trace;
  std::int64_t at = 0;
  for (const std::int64_t length : {900, 200, 900, 200, 900, 200, 900, 200}) {
    for (std::int64_t op = 0; op < 8; ++op) trace.op("aten::mm", at + op * 10, 5);
    trace.slice("user_annotation", "Optimizer.step#SGD.step", at + length - 50, 50);
    at += length;
  }
  EXPECT_EQ(steps_of(trace).all.size(), 8);
}

TEST(FindSteps, AChosenRangeComesFirst) {
  EXPECT_EQ(steps_of(starved_of_data()).source, StepSource::Markers);
  EXPECT_EQ(steps_of(starved_of_data(), kLoader).all[0].span.length(), 600'000);
  EXPECT_EQ(steps_of(decoder(2), "layer").all.size(), 12);
  EXPECT_EQ(steps_of(decoder(4), "missing").source, StepSource::None);
  EXPECT_THAT(step_range_choices(*decoder(2).run()->timeline), testing::ElementsAre("layer"));
}

TEST(FindSteps, WarmUpAndPartialStepsStayOutOfTheStepTime) {
  Trace trace = decoder(4).slice("overhead", "Lazy Function Loading", 750, 200);
  trace.op("aten::embedding", 4200, 10).kernel("gather", 4201, 4205, 5);
  const Overview overview = overview_of(analyse(trace.run()));
  ASSERT_EQ(overview.steps.all.size(), 5);
  EXPECT_EQ(overview.steps.all[0].state, StepState::WarmUp);
  EXPECT_EQ(overview.steps.all[4].state, StepState::Partial);
  EXPECT_EQ(overview.steps.mean, 1'066'667);
  EXPECT_EQ(overview.steps.median, 1'000'000);
}

TEST(FindSteps, WorkBelongsToTheStepAndProcessThatLaunchedIt) {
  Trace trace = starved_of_data();
  trace.on(100, 101).kernel("backward", 900, 1100, 70);
  trace.on(200, 200).kernel("stranger", 950, 1200, 50);
  const Overview overview = overview_of(analyse(trace.run()));
  EXPECT_EQ(overview.steps.all[0].gpu_time, 450'000);
  EXPECT_EQ(overview.steps.all[1].gpu_time, 380'000);
}

}  // namespace
}  // namespace warpsight::test

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/error.h"
#include "tests/analysis/path/predictions.h"
#include "tests/support/sampled.h"

namespace warpsight::test {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(WhatIf, FindsPythonFunctionsInSamplesAndInSlices) {
  const SampledProgram program = sampled_loop({kLogging});
  for (const RunPtr& run : {program.sampled(), program.sliced()}) {
    EXPECT_NEAR(predicted_us({run}, faster("log_metrics")), 10'000, 1);
    EXPECT_NEAR(predicted_us({run}, faster(R"(train\.py:43)", 3)), 20'000, 1);
    const PathRow row = critical_path(graph_in({run})).rows[0];
    EXPECT_EQ(row.name, "log_metrics (train.py)");
    EXPECT_EQ(row.target, "^log_metrics$");
    // The name of a file is not that of its functions.
    EXPECT_THROW(predicted_us({run}, faster("train")), Error);
  }
}

// In each step `forward` takes 530 to launch 3000 of kernels, and then `log_metrics` runs.
RunPtr launching_and_logging(std::int64_t steps, std::int64_t logging) {
  SampledProgram program;
  std::int64_t now = 0;
  std::int64_t gpu = 0;
  for (std::int64_t step = 0; step < steps; ++step) {
    const std::int64_t start = now;
    program.python.push_back({now, 530, "train.py(30): forward"});
    for (; now < start + 530; now += 53, gpu += 300) {
      gpu = std::max(gpu, now + 20);
      program.trace.op("aten::mm", now, 40).kernel("gemm", now + 10, gpu, 300);
    }
    program.python.push_back({now, logging, "train.py(43): log_metrics"});
    now += logging;
    mark_step(program.trace, step, start, now - start);
  }
  return program.sampled();
}

TEST(WhatIf, ASampleOfPythonDoesNotTakeTheKernelsThatAreLaunchedAfterIt) {
  for (const auto& [steps, logging] : {std::pair(3, 30'011),
                                       {8, 30'011},
                                       {40, 30'011},
                                       {8, 2377},
                                       {40, 2377},
                                       {20, 611},
                                       {40, 611}}) {
    EXPECT_NEAR(predicted_us({launching_and_logging(steps, logging)}, faster("log_metrics")), 3000,
                150)
        << steps << " steps with " << logging;
  }
  EXPECT_THAT([] { predicted_us({launching_and_logging(3, 611)}, faster("log_metrics")); },
              ThrowsMessage<Error>(HasSubstr("with 3 samples of it")));
}

TEST(WhatIf, AFunctionThatIsShorterThanASampleHasItsKernelsFromAllSteps) {
  EXPECT_NEAR(predicted_us({launching_and_logging(200, 611)}, faster("forward", 2)), 1500, 100);
}

TEST(WhatIf, FewSamplesWidenTheRangeOrRefuse) {
  int answers = 0;
  for (std::int64_t steps = 3; steps < 40; ++steps) {
    try {
      const Prediction answer =
          predict(graph_in({launching_and_logging(steps, 611)}), faster("forward", 2));
      EXPECT_TRUE(answer.range.contains(1'500'000)) << steps << " steps";
      ++answers;
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), HasSubstr("sample"));
    }
  }
  EXPECT_GT(answers, 20);
}

TEST(WhatIf, ARowOfThePathIsATargetAndALineIsNamed) {
  const auto graph = graph_in({sampled_loop({kLogging}).sampled()});
  EXPECT_THAT(predict(graph, faster("log_metrics (train.py)")).changes,
              Contains("log_metrics removed"));
  EXPECT_THAT(predict(graph, faster("train.py:43")).changes,
              Contains("log_metrics (train.py:43) removed"));
}

}  // namespace
}  // namespace warpsight::test

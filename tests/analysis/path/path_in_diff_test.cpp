#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "analysis/compare/wording.h"
#include "tests/analysis/path/predictions.h"
#include "tests/support/sampled.h"

namespace warpsight::test {
namespace {

using testing::HasSubstr;

TEST(PathInDiff, KeepsARangeWithPythonInsideOnThePath) {
  const auto with_range = [](std::int64_t length) {
    return analyse(
        sampled_loop({{.length = length, .stack = "train.py(43): log_metrics", .range = "logging"}},
                     true)
            .sliced());
  };
  const Comparison comparison = compare({{with_range(30'000)}, {with_range(5000)}});
  EXPECT_EQ(std::ranges::find(comparison.host, "logging", &RowChange::name)->is_on_path(), true);
}

TEST(PathInDiff, SharesAKernelsTimeAmongItsRows) {
  const auto run = [](std::int64_t length) {
    Trace trace;
    for (int step = 0; step < 5; ++step) {
      const std::int64_t at = step * (4 * length + 30);
      mark_step(trace, step, at, 4 * length + 30)
          .slice("cuda_runtime", "cudaDeviceSynchronize", at + 15, 4 * length + 10)
          .op("aten::mul", at + 1, 5)
          .op("aten::add", at + 7, 5)
          .kernel("common", at + 2, at + 20, length)
          .kernel("common", at + 8, at + 20 + length, 3 * length);
    }
    return analyse(trace.run());
  };
  const Comparison comparison = compare({{run(1000)}, {run(500)}});
  const Nanos whole = comparison.kernels.at(0).on_path[kBefore].value_or(0);
  EXPECT_NEAR(static_cast<double>(whole), 4e6, 1e4);
  EXPECT_EQ(comparison.ops.at(0).children.at(0).on_path[kBefore], whole / 4 * 3);
  EXPECT_EQ(comparison.ops.at(1).children.at(0).on_path[kBefore], whole / 4);
}

TEST(PathInDiff, SaysSoIfOnlyTheHostHasLargeChanges) {
  const auto run = [](std::int64_t length) {
    Trace trace;
    for (int step = 0; step < 5; ++step) {
      const std::int64_t at = step * (length + 30);
      mark_step(trace, step, at, length + 30)
          .op("aten::mul", at + 1, length)
          .kernel("mul", at + 2, at + 20, length / 200);
    }
    return analyse(trace.run());
  };
  EXPECT_EQ(path_sentence(compare({{run(1000)}, {run(2000)}})),
            "All large changes are on the host, and on the critical path.");
}

TEST(PathInDiff, WeighsAPathAgainstOneRanksChange) {
  RowChange row{.time = {9000, 1000}, .on_path = {500, 0}};
  EXPECT_EQ(row.is_on_path(), false);
  row.ranks = 4;
  EXPECT_EQ(row.is_on_path(), true);
}

TEST(PathInDiff, SaysWhichChangeCouldNotHaveMattered) {
  const Comparison comparison = compare(
      {{analyse(gemm_beside_collective(700).run())}, {analyse(gemm_beside_collective(300).run())}});
  EXPECT_EQ(comparison.kernels.at(0).is_on_path(), false);
  EXPECT_EQ(comparison.kernels.at(1).is_on_path(), true);
  EXPECT_THAT(path_sentence(comparison), HasSubstr("of no effect: ncclDevKernel_AllReduce"));
}

}  // namespace
}  // namespace warpsight::test

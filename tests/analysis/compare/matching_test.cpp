#include "analysis/compare/matching.h"

#include <numeric>
#include <random>

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "analysis/compare/wording.h"
#include "tests/support/programs.h"

namespace warpsight::test {
namespace {

using testing::ElementsAre;

std::vector<AnalysedRunPtr> side_of(const std::vector<LaunchList>& steps, std::int64_t start = 0) {
  return {analyse(trace_of(steps, start).run())};
}

Comparison between(const LaunchList& before, const LaunchList& after) {
  return compare({side_of({before}), side_of({after})}, {.assume_related = true});
}

// The rows that changed, as "name | match | microseconds".
std::vector<std::string> changes(const RowChanges& rows) {
  std::vector<std::string> lines;
  for (const RowChange& row : rows) {
    const Nanos delta = row.ranked().delta().value_or(0);
    if (delta != 0 || row.match != Match::Same)
      lines.push_back(row.short_name + " | " + describe_match(row) + " | " +
                      std::to_string(delta / 1000));
  }
  return lines;
}

LaunchList framed(LaunchList middle) {
  middle.insert(middle.begin(), {"aten::first", "head"});
  middle.push_back({"aten::last", "tail"});
  return middle;
}

TEST(Matching, AKernelOfOneOpIsOneRowInEveryList) {
  const LaunchList launches = {
      {"aten::mm", "own"}, {"aten::mm", "common"}, {"aten::add", "common"}};
  const Comparison result = between(launches, launches);
  const auto named = [](const RowChanges& rows, std::string_view name) {
    return &*std::ranges::find(rows, name, &RowChange::name);
  };
  const RowChanges& of_op = named(result.ops, "aten::mm")->children;
  EXPECT_EQ(named(of_op, "own"), named(result.kernels, "own"));
  EXPECT_EQ(named(result.rows, "own"), named(result.kernels, "own"));
  EXPECT_EQ(named(of_op, "common")->after->calls, 1);
  EXPECT_EQ(named(result.kernels, "common")->after->calls, 2);
}

TEST(Matching, CallsThatLaunchNothingTakeNoGpuTime) {
  Trace idle = trace_of({{{"aten::copy_", "copy", 100}}});
  for (std::int64_t i = 0; i < 9; ++i) idle.op("aten::copy_", 200 + 10 * i, 5);
  const Comparison result = compare(
      {{analyse(idle.run())}, side_of({{{"aten::copy_", "copy", 150}}})}, {.assume_related = true});
  EXPECT_EQ(result.ops.at(0).before->calls, 10);
  EXPECT_EQ(result.ops.at(0).per_call().delta(), 50'000);
}

TEST(Matching, ARetunedKernelIsAVariant) {
  const Comparison result = between(framed({{"aten::mm", "ampere_sgemm_128x64_tn"}}),
                                    framed({{"aten::mm", "ampere_sgemm_32x32_tn", 60}}));
  EXPECT_THAT(changes(result.kernels),
              ElementsAre("ampere_sgemm_{128x64 → 32x32}_tn | variant: same family | -40"));
  EXPECT_THAT(changes(result.ops), ElementsAre("aten::mm | same op, other kernels | -40"));
}

TEST(Matching, ALabelOfLongNamesKeepsTheFunctor) {
  const Comparison result = between(
      framed({{"aten::mul", "void vectorized_elementwise_kernel<4, MulFunctor<float>>(int)"}}),
      framed({{"aten::mul", "mine"}}));
  EXPECT_EQ(result.kernels[0].short_name, "vectorized...<MulFunctor, float> → mine");
}

TEST(Matching, ARenamedKernelFollowsItsOpOrItsPlace) {
  EXPECT_THAT(
      changes(between(framed({{"aten::mm", "old"}}), framed({{"aten::mm", "mine", 60}})).kernels),
      ElementsAre("old → mine | replaced: same op | -40"));
  EXPECT_THAT(changes(between(framed({{"aten::mm", "old"}}), framed({{"my::op", "mine", 60}})).ops),
              ElementsAre("aten::mm → my::op | replaced: same place in the order | -40"));
}

TEST(Matching, FusedAndSplitNeedEvidence) {
  const LaunchList apart = framed({{"aten::add", "plus"}, {"aten::relu", "clamp", 90}});
  const LaunchList fused = framed({{"compiled", "triton_poi_fused_add_relu_0", 110}});
  EXPECT_THAT(
      changes(between(apart, fused).ops),
      ElementsAre(
          "aten::add + aten::relu → compiled | fused: the kernel's name lists the ops | -80"));
  EXPECT_THAT(
      changes(between(apart, framed({{"aten::add", "my_fused_kernel", 110}})).kernels),
      ElementsAre("plus + clamp → my_fused_kernel | fused: the kernel's name says fused | -80"));
  EXPECT_EQ(between(fused, apart).kernels[0].match, Match::Split);
  EXPECT_THAT(changes(between(apart, framed({{"compiled", "mystery", 110}})).kernels),
              ElementsAre("plus + clamp → mystery | replaced: same place in the order | -80"));
}

TEST(Matching, OfEqualNeighboursTheNearestWasFused) {
  const Launch gemm = {"aten::mm", "gemm", 100, true};
  const Launch fused = {"norm", "my_fused_kernel", 150};
  const Launch changed = {"aten::relu", "other"};
  const Comparison result =
      between(framed({{"norm", "rms"}, gemm, gemm, gemm, {"a", "x"}, {"aten::relu", "clamp"}}),
              framed({fused, gemm, gemm, {"a", "x"}, changed}));
  EXPECT_EQ(changes(result.kernels).at(0),
            "gemm + rms → my_fused_kernel | fused: the kernel's name says fused | -50");
}

TEST(Matching, MovedWorkHasReplacedNothing) {
  const Comparison result = between(framed({{"a", "x"}, {"b", "y"}, {"c", "z"}}),
                                    framed({{"c", "z"}, {"a", "x"}, {"b", "y"}}));
  EXPECT_THAT(changes(result.kernels), ElementsAre());
}

TEST(Matching, ALayerDoesNotSlideOntoTheNext) {
  const auto layers = [](int changed) {
    LaunchList all;
    for (int layer = 0; layer < 12; ++layer) {
      all.push_back({"norm", "rms", 10 + layer});
      all.push_back({"aten::mm", layer == changed ? "mine" : "gemm", 100 + layer});
    }
    return all;
  };
  const Comparison result = between(layers(-1), layers(7));
  EXPECT_THAT(changes(result.kernels), ElementsAre("gemm → mine | replaced: same op | 0"));
  const std::vector<Matching::Joined> joined = result.matching->joined(std::nullopt);
  ASSERT_EQ(joined.size(), 24);
  for (const Matching::Joined& each : joined) EXPECT_EQ(each.spans[kBefore], each.spans[kAfter]);
}

TEST(Matching, NeighbouringCallsOfAnOpStayApart) {
  LaunchList before;
  LaunchList after;
  for (int call = 0; call < 3; ++call) {
    before.insert(before.end(), {{"aten::mm", "prepare", 45}, {"aten::mm", "gemm", 50, true}});
    after.push_back({"aten::mm", "mine", 100, true});
  }
  const Comparison result = between(framed(before), framed(after));
  const std::vector<Matching::Joined> joined = result.matching->joined(std::nullopt);
  ASSERT_EQ(joined.size(), 5);
  for (const Matching::Joined& each : joined) EXPECT_EQ(each.spans[kBefore], each.spans[kAfter]);
}

TEST(Matching, StepsPairByStructureAndRowsAreOfOneStep) {
  const LaunchList train = framed({{"aten::mm", "gemm"}, {"backward", "grad"}});
  const LaunchList test = framed({{"aten::mm", "gemm"}, {"aten::argmax", "top"}});
  const Comparison reordered =
      compare({side_of({train, train, test}), side_of({test, train, train})});
  EXPECT_THAT(changes(reordered.kernels), ElementsAre());
  EXPECT_THAT(reordered.matching->paired_steps(),
              ElementsAre(Positions{0, 2}, Positions{1, 1}, Positions{2, 0}));

  const LaunchList slower = framed({{"aten::mm", "gemm", 200}, {"backward", "grad"}});
  const Comparison fewer =
      compare({side_of({train, train, train, train}), side_of({slower, slower})});
  EXPECT_THAT(changes(fewer.kernels), ElementsAre("gemm | same name | 100"));
  EXPECT_EQ(fewer.verdict, Verdict::Slower);
  EXPECT_EQ(fewer.metric(MetricKey::Wall).verdict, Verdict::Inconclusive);
}

TEST(Matching, AWarmUpStepIsNotInTheRows) {
  const LaunchList steady = framed({{"aten::mm", "gemm"}});
  const Comparison result =
      compare({side_of({framed({{"aten::mm", "gemm", 9000}}), steady, steady}),
               side_of({steady, steady, steady})});
  EXPECT_EQ(result.metric(MetricKey::StepTime).delta(), 0);
  EXPECT_THAT(changes(result.kernels), ElementsAre());
}

TEST(Matching, HostCallsMatchWhenThereIsNoGpu) {
  const auto run = [](const char* inner, int duration) {
    return analyse(Trace()
                       .op("aten::linear", 0, duration + 10)
                       .op(inner, 5, duration)
                       .op("aten::relu", 2000, 10)
                       .run());
  };
  const Comparison result = compare({{run("aten::addmm", 900)}, {run("mkldnn::linear", 400)}});
  const char* outside = "(outside any op) | no op on either side | 500";
  EXPECT_THAT(changes(result.ops),
              ElementsAre("aten::linear | same op, other calls | -500", outside));
  EXPECT_THAT(changes(result.host),
              ElementsAre("aten::addmm → mkldnn::linear | replaced: same op | -500", outside));
}

TEST(Matching, HostCallsAreCountedAsInTheOpTable) {
  Trace trace;
  trace.op("aten::mean", 0, 10).op("aten::mean", 1, 8);
  trace.op("aten::mean", 20, 10).op("aten::mean", 21, 3).op("aten::mean", 25, 3);
  const AnalysedRunPtr run = analyse(trace.run());
  const RowChanges rows = compare({{run}, {run}}).host;
  const auto mean = std::ranges::find(rows, "aten::mean", &RowChange::name);
  ASSERT_NE(mean, rows.end());
  EXPECT_EQ(run->table.rows[0].calls, 4);
  EXPECT_EQ(mean->members[kBefore][0].calls, 4);
}

TEST(Matching, LongListsAreCutAtAnchors) {
  std::vector<Hash> before(5000);
  std::iota(before.begin(), before.end(), 1);
  std::vector<Hash> after(before.begin() + 1, before.end() - 1);
  after.insert(after.begin() + 1000, 700, 0);
  const std::vector<Positions> pairs = align(
      {before, after}, [&](std::size_t i, std::size_t j) { return before[i] == after[j] ? 10 : 0; },
      16);
  EXPECT_EQ(pairs.size(), 4998);
  for (const Positions pair : pairs) ASSERT_EQ(before[pair[kBefore]], after[pair[kAfter]]);
}

std::vector<LaunchList> random_program(std::mt19937& random) {
  const std::array<const char*, 5> ops = {"", "aten::add", "aten::mm", "aten::relu", "mine"};
  const std::array<const char*, 7> kernels = {
      "gemm_64", "gemm_128", "plus", "clamp", "triton_fused_add_relu", "sum_splitk", "fill"};
  std::vector<LaunchList> steps(1 + random() % 3);
  for (LaunchList& step : steps) {
    step.resize(4 + random() % 12);
    for (Launch& launch : step)
      launch = {ops[random() % ops.size()], kernels[random() % kernels.size()],
                static_cast<std::int64_t>(50 + random() % 50)};
  }
  return steps;
}

std::vector<Nanos> sorted_deltas(const RowChanges& rows, Nanos sign) {
  std::vector<Nanos> deltas;
  deltas.reserve(rows.size());
  for (const RowChange& row : rows) deltas.push_back(sign * *row.time.delta());
  std::ranges::sort(deltas);
  return deltas;
}

Nanos sum_of(const RowChanges& rows) {
  const std::vector<Nanos> deltas = sorted_deltas(rows, 1);
  return std::reduce(deltas.begin(), deltas.end());
}

RC_GTEST_PROP(Matching, ConservesTimeAndIgnoresSidesAndClocks, (std::uint32_t seed)) {
  std::mt19937 random(seed);
  const std::vector<LaunchList> first = random_program(random);
  const std::vector<LaunchList> second = random_program(random);
  const Comparison forth = compare({side_of(first), side_of(second)});
  const Nanos delta = *forth.metric(MetricKey::GpuTime).delta();
  RC_ASSERT(sum_of(forth.kernels) == delta);
  RC_ASSERT(forth.ops.empty() || sum_of(forth.ops) == delta);
  for (const RowChange& op : forth.ops) RC_ASSERT(sum_of(op.children) == *op.time.delta());
  RC_ASSERT(sorted_deltas(compare({side_of(second), side_of(first)}).kernels, -1) ==
            sorted_deltas(forth.kernels, 1));
  RC_ASSERT(changes(compare({side_of(first), side_of(first, 123'456)}).kernels).empty());
}

}  // namespace
}  // namespace warpsight::test

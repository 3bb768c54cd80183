#include "analysis/compare/comparison.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "analysis/compare/gate.h"
#include "analysis/compare/wording.h"
#include "tests/support/traces.h"

namespace warpsight::test {
namespace {

using Runs = std::vector<AnalysedRunPtr>;

Runs lasting(const std::vector<int>& durations) {
  Runs runs;
  runs.reserve(durations.size());
  for (const int duration : durations)
    runs.push_back(analyse(Trace().kernel("k", 0, 0, duration).run()));
  return runs;
}

Runs printed(std::vector<SummaryRow> rows, bool is_cut = false) {
  Run run{.summary = {std::move(rows)}};
  if (is_cut) run.diagnostics.add(DiagnosticCode::RowsCut, "cut");
  return {analyse(std::make_shared<const Run>(std::move(run)))};
}

TEST(Comparison, OneRunASideCallsOnlyLargeChanges) {
  EXPECT_EQ(compare({lasting({1000}), lasting({1000})}).verdict, Verdict::Inconclusive);
  EXPECT_EQ(compare({lasting({1000}), lasting({1090})}).verdict, Verdict::Inconclusive);
  EXPECT_EQ(compare({lasting({1000}), lasting({1110})}).verdict, Verdict::Slower);
}

TEST(Comparison, ThreeRunsASideGiveWelchsInterval) {
  const Runs before = lasting({1000, 1010, 990});
  const Comparison faster = compare({before, lasting({900, 909, 891})});
  EXPECT_EQ(faster.verdict, Verdict::Faster);
  EXPECT_EQ(faster.evidence, Evidence::Runs);
  // 0.9 × exp(±2.776 × 0.0100 × √(2/3)) − 1, of 1000 µs.
  EXPECT_NEAR(faster.metric(MetricKey::Wall).interval->begin, -120'170, 20);
  EXPECT_NEAR(faster.metric(MetricKey::Wall).interval->end, -79'360, 20);
  EXPECT_EQ(compare({before, lasting({1000, 1001, 999})}, {0.05}).verdict, Verdict::Same);
  EXPECT_EQ(compare({before, lasting({500, 850, 1200})}).verdict, Verdict::Inconclusive);
}

TEST(Comparison, RanksAreOneSample) {
  Runs job;
  for (const char* rank : {"0", "1", "2"})
    job.push_back(analyse(Trace()
                              .with(R"("distributedInfo": {"rank": )" + std::string(rank) + "}")
                              .kernel("k", 0, 0, 10)
                              .run()));
  const Comparison comparison = compare({job, job});
  EXPECT_EQ(comparison.evidence, Evidence::Single);
  EXPECT_EQ(comparison.metric(MetricKey::GpuTime).before, 30'000);
  EXPECT_EQ(comparison.metric(MetricKey::Wall).before, 10'000);
}

TEST(Comparison, LostDataNeverReadsAsASpeedUp) {
  const Runs whole = {analyse(Trace().kernel("k", 0, 0, 100).kernel("k", 5, 100, 100).run())};
  const Runs lossy = {
      analyse(Trace()
                  .kernel("k", 0, 0, 100)
                  .slice("cuda_runtime", "cudaLaunchKernel", 5, 1, R"({"correlation": 2})")
                  .run())};
  const Runs host_only = {analyse(Trace().op("a", 0, 10).run())};
  for (const Runs& after : {lossy, host_only}) {
    const Comparison comparison = compare({whole, after});
    EXPECT_EQ(comparison.verdict, Verdict::Inconclusive);
    EXPECT_EQ(judge_gate(comparison, 0.05).gate, Gate::CannotJudge);
    EXPECT_FALSE(comparison.warnings.empty());
    EXPECT_EQ(explanation_sentence(comparison) + remarks_sentence(comparison), "");
  }
}

TEST(Comparison, WarnsWhenTheDevicesDiffer) {
  const auto on = [](const std::string& device) {
    return Runs{analyse(
        Trace().with(R"("deviceProperties": [)" + device + "]").kernel("k", 0, 0, 10).run())};
  };
  const Runs first = on(R"({"id": 0, "name": "First"})");
  EXPECT_EQ(compare({first, on(R"({"id": 2, "name": "Second"})")}).warnings.at(0).code,
            "different_device");
  EXPECT_TRUE(compare({first, first}).warnings.empty());
}

TEST(Comparison, MatchesPrintedNames) {
  const Runs before = printed(
      {{"mm", Kind::Op, 1, 90}, {"a_long_n...", Kind::Op, 1, 50}, {"gone", Kind::Op, 1, 1}});
  const Comparison comparison = compare(
      {before, printed({{"aten::mm", Kind::Op, 1, 10}, {"a_long_name", Kind::Op, 1, 60}}, true)});
  ASSERT_EQ(comparison.rows.size(), 3);
  EXPECT_EQ(comparison.rows[0].time.delta(), -80);
  EXPECT_EQ(comparison.rows[1].name, "a_long_name");
  EXPECT_EQ(comparison.rows[1].time.delta(), 10);
  EXPECT_EQ(comparison.rows[2].match, Match::Unknown);
}

TEST(Comparison, RowsThatShareANamePairByCalls) {
  const Comparison comparison =
      compare({printed({{"k...", Kind::Op, 1, 90}, {"k...", Kind::Op, 2, 10}}),
               printed({{"k...", Kind::Op, 2, 80}, {"k...", Kind::Op, 1, 70}})});
  EXPECT_EQ(comparison.rows[0].match, Match::Ambiguous);
  EXPECT_EQ(comparison.rows[0].time.delta(), 70);
}

RC_GTEST_PROP(Comparison, PartsAddUpAndSwappingNegates, (std::uint32_t seed)) {
  const Runs first = {analyse(random_trace(seed, 40).run())};
  const Runs second = {analyse(random_trace(seed + 1, 50).run())};
  const Comparison forth = compare({first, second});
  Nanos of_kernels = 0;
  Nanos of_parts = 0;
  for (const RowChange& row : forth.rows)
    of_kernels += row.kind == Kind::Kernel ? *row.time.delta() : 0;
  for (const Comparison::Part& part : forth.explanation) of_parts += part.delta;
  RC_ASSERT(of_kernels == *forth.metric(MetricKey::GpuTime).delta());
  RC_ASSERT(of_parts == *forth.metric(MetricKey::Wall).delta());
  RC_ASSERT(*compare({second, first}).rows[0].time.delta() == -*forth.rows[0].time.delta());
  for (const RowChange& row : compare({first, first}).rows)
    RC_ASSERT(row.time.delta().value_or(0) == 0);
}

}  // namespace
}  // namespace warpsight::test

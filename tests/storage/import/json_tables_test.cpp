#include "tests/storage/import/format_checks.h"

namespace warpsight::json_tables_test {
namespace {

using namespace test;
using testing::ElementsAre;
using testing::HasSubstr;

std::vector<std::string> row_lines(const Run& run) {
  std::vector<std::string> lines;
  lines.reserve(run.summary.rows.size());
  for (const SummaryRow& row : run.summary.rows) {
    lines.push_back(fmt::format("{} {} {} {}/{}", kind_name(row.kind), row.name,
                                row.calls.value_or(0), row.gpu_self.value_or(-1),
                                row.gpu_total.value_or(-1)));
  }
  return lines;
}

const std::string kProton = R"json([{"children":[{"children":[
{"children":[],"frame":{"name":"add"},"metrics":{"count":2,"time (ns)":30,"flops16":8.0}},
{"children":[{"children":[],"frame":{"name":"mm"},"metrics":{"Count":1,"Time (ns)":100}}],"frame":{"name":"inner"},"metrics":{}}],
"frame":{"name":"outer"},"metrics":{}}],"frame":{"name":"ROOT"},"metrics":{"time (ns)":0}},
{"CUDA":{"0":{"arch":"90","num_sms":132}}}])json";

TEST(Proton, CountsKernelsOnceAndSumsThemInScopes) {
  const auto run = import_one(kProton);
  EXPECT_THAT(row_lines(run), ElementsAre("kernel add 2 30/30", "kernel mm 1 100/100",
                                          "range inner 0 100/100", "range outer 0 30/130"));
  EXPECT_EQ(run.summary.gpu_time, 130);
  EXPECT_EQ(run.summary.rows[0].flops, 8);
  EXPECT_EQ(run.summary.rows[1].stack, "inner\nouter");
  EXPECT_EQ(run.devices.at(0).name, "sm_90");
  expect_sturdy(kProton);
}

TEST(Proton, GivesTheWholeNodesOfACutFile) {
  const auto run = import_one(kProton.substr(0, kProton.find("Count")));
  EXPECT_EQ(run.summary.gpu_time, 30);
  EXPECT_EQ(run.diagnostics.count(DiagnosticCode::Truncated), 1);
}

TEST(Proton, RefusesEndlessNesting) {
  std::string tree = R"([{"frame":{},"metrics":{},"children":[)";
  for (int i = 0; i < 5000; ++i) tree += R"({"children":[)";
  for (int i = 0; i < 5001; ++i) tree += "]}";
  EXPECT_THAT(import_error(tree + ']'), HasSubstr("nested more than"));
}

const std::string kLayers = R"([{"count":200},
{"name":"conv + relu","timeMs":100,"averageMs":0.5,"medianMs":0.4,"percentage":nan},
{"name":"pool","timeMs":50,"averageMs":0.25},{"name":"odd","averageMs":-1}])";

TEST(Trtexec, GivesTheTimesOfOneInference) {
  const auto run = import_one(kLayers);
  EXPECT_THAT(row_lines(run),
              ElementsAre("kernel conv + relu 1 500000/500000", "kernel pool 1 250000/250000"));
  EXPECT_EQ(run.summary.gpu_time, 750'000);
  EXPECT_THAT(diagnostics_text(run),
              testing::AllOf(HasSubstr("mean of 200"), HasSubstr("(odd)"), HasSubstr("repaired")));
  expect_sturdy(kLayers);
}

TEST(Trtexec, ReadsItsLogInBothLayouts) {
  const std::string log = R"log([01/02/2025-10:00:01] [I] === Profile (200 iterations ) ===
[01/02/2025-10:00:01] [I]    Time(ms)     Avg.(ms)   Median(ms)   Time(%)   Layer
[01/02/2025-10:00:01] [I]      100.00       0.5000       0.4000      80.0   conv 1 + relu
[01/02/2025-10:00:02] [I]       25.00       0.1250       0.1250      20.0   pool
[01/02/2025-10:00:02] [I]      125.00       0.6250       0.5250     100.0   Total
[01/02/2025-10:00:02] [I]
[I] === Profile (1000 iterations ) ===
[I]             Layer   Time (ms)   Avg. Time (ms)   Time %
[I]     conv 1 + relu        4.00             0.00     80.0
)log";
  const auto runs = import_all(log);
  ASSERT_EQ(runs.size(), 2U);
  EXPECT_THAT(row_lines(runs[0]),
              ElementsAre("kernel conv 1 + relu 1 500000/500000", "kernel pool 1 125000/125000"));
  EXPECT_EQ(runs[0].summary.gpu_time, 625'000);
  EXPECT_EQ(runs[0].diagnostics.count(DiagnosticCode::Truncated), 0);
  EXPECT_THAT(row_lines(runs[1]), ElementsAre("kernel conv 1 + relu 1 4000/4000"));
  EXPECT_EQ(runs[1].diagnostics.count(DiagnosticCode::Truncated), 1);
}

TEST(Trtexec, GivesMeasurementsForItsTimes) {
  const auto run = import_one(
      R"([{"computeMs":1,"latencyMs":2},{"computeMs":3,"latencyMs":4},{"computeMs":2,"latencyMs":9}])");
  ASSERT_EQ(run.measurements.size(), 2U);
  EXPECT_EQ(run.measurements[0].median, 4'000'000);
  EXPECT_EQ(run.measurements[1].median, 2'000'000);
}

TEST(OtherJson, IsStillNoProfile) {
  for (const char* json :
       {R"({"name":"a","profiles":[1]})", R"([{"name":"a","children":[]}])", R"([{"count":3}])"})
    EXPECT_THROW(import_all(json), NotAProfile) << json;
}

}  // namespace
}  // namespace warpsight::json_tables_test

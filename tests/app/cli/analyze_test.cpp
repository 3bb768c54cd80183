#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/app/cli/command.h"
#include "tests/support/files.h"
#include "tests/support/stories.h"

namespace warpsight::test {
namespace {

using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

class Analyze : public testing::Test, protected Command {
 protected:
  std::string starved() const { return file("starved.json", starved_of_data().json()); }
};

TEST_F(Analyze, GivesTheSplitStepsAndFindingsAsJson) {
  const auto report = json({"analyze", starved()});
  const auto& first = report["runs"][0];
  EXPECT_EQ(first["gpus"][0]["span_ns"], 2'380'000);
  EXPECT_EQ(first["gpus"][0]["idle_ns"], 1'240'000);
  EXPECT_EQ(first["gpus"][0]["largest_gaps"][0]["cause"], "data_loading");
  EXPECT_EQ(first["steps"][2]["gpu_time_ns"], 380'000);
  EXPECT_EQ(first["step_source"], "markers");
  EXPECT_EQ(first["findings"][0]["code"], "data_loading");
  EXPECT_EQ(first["findings"][0]["events"][0]["name"], kLoader);
  EXPECT_TRUE(report["job"].is_null());
}

TEST_F(Analyze, PrintsForPeopleAndSpreadsheets) {
  EXPECT_THAT(run({"analyze", starved()}).out,
              HasSubstr("1. The GPU waits for data: 600.0 µs a step · 60.0 %"));
  EXPECT_THAT(run({"analyze", starved(), "--format", "md"}).out, HasSubstr("### Largest gaps"));
  EXPECT_THAT(
      run({"analyze", starved(), "--format", "csv"}).out,
      StartsWith("run,label,code,ns,share,title,message,advice,step_ns,where,layer,gain_ns\n"
                 "0,starved,data_loading,1800000,"));
}

TEST_F(Analyze, ConcludesNothingFromATableThatLacksMostOfItsTime) {
  const auto table = [this](const std::string& name, const std::string& rows) {
    return file(name,
                "Name        Self CPU %  Self CPU  # of Calls\n----------  ----------  --------  "
                "----------\n" +
                    rows + "Self CPU time total: 100.000ms\n");
  };
  const std::string add = "aten::add        1.00%   1.000ms           3\n";
  EXPECT_THAT(run({"analyze", table("cut.txt", add)}).out, HasSubstr("The table was cut"));
  const std::string before = table("a.txt", "aten::bmm       60.00%  60.000ms           3\n" + add);
  const std::string after = table("b.txt", "aten::add        3.00%   3.000ms           3\n");
  EXPECT_THAT(run({"diff", before, after, "--assume-related"}).out,
              HasSubstr("aten::bmm takes 60.00 ms and is not in"));
}

TEST_F(Analyze, ExplainsGapsThatAreSummedUnderAnotherCause) {
  EXPECT_THAT(run({"analyze", source_path("resources/samples/recorded-gpu.json.gz").string()}).out,
              HasSubstr("already launched count as launching too slowly"));
}

TEST_F(Analyze, KeepsNamesPlain) {
  const std::string input =
      file("odd.json", Trace().op("x", 0, 5).kernel("\x1b[2J<b>", 1, 5, 900).json());
  EXPECT_THAT(run({"analyze", input}).out, Not(HasSubstr("\x1b")));
  EXPECT_THAT(run({"analyze", file("op.json", Trace().op("<b>", 0, 50).op("y", 50, 5).json()),
                   "--format", "md"})
                  .out,
              HasSubstr("\\<b\\> takes"));
}

TEST_F(Analyze, TakesStepsFromAChosenRange) {
  EXPECT_EQ(json({"analyze", starved(), "--step-range", kLoader})["runs"][0]["step_time_ns"],
            600'000);
  EXPECT_EQ(json({"info", starved(), "--step-range", "aten::mm", "--step",
                  "2"})["runs"][0]["gpu_time_ns"],
            380'000);
}

TEST_F(Analyze, AlignsRanksOrSaysWhyNot) {
  const std::string waiting = file("a.json", rank_trace(0, 300, 0).json());
  const auto job = json({"analyze", waiting, file("b.json", rank_trace(2, 0, 999).json())});
  ASSERT_EQ(job["collectives"].size(), 4);
  EXPECT_EQ(job["collectives"][0]["last_rank"], 2);
  EXPECT_EQ(job["collectives"][0]["wait_ns"], 300'000);
  EXPECT_EQ(job["job"]["worst_error_ns"], 0);
  EXPECT_THAT(run({"analyze", waiting, starved()}).out, StartsWith("The runs are not aligned"));
}

TEST_F(Analyze, PrintsOnlyTheWorstStepsOfALongJob) {
  const std::string text = run({"analyze", file("a.json", rank_trace(0, 300, 0, 1000, 15).json()),
                                file("b.json", rank_trace(1, 0, 0, 1000, 15).json())})
                               .out;
  EXPECT_THAT(text, HasSubstr("in the worst 10 of 15 steps"));
  EXPECT_THAT(text, Not(HasSubstr("Step 14")));
}

TEST_F(Analyze, AStepThatWasGuessedSaysSo) {
  Trace trace;
  for (std::int64_t at = 0; at < 1500; at += 100) {
    if (at % 500 == 0) trace.op("aten::embedding", at, 10);
    trace.kernel("gemm", at + 20, at + 30, 50);
  }
  const Outcome outcome = run({"table", file("loop.json", trace.json()), "--step", "2"});
  EXPECT_THAT(outcome.err, HasSubstr("guessed from similar rounds"));
  EXPECT_THAT(outcome.out, HasSubstr("GPU time: 250.0 µs"));
}

TEST_F(Analyze, SummarisesASweep) {
  const std::string sweep = file("sweep.txt", printed_sweep());
  EXPECT_THAT(run({"analyze", sweep}).out, HasSubstr("p50 stays near"));
  EXPECT_EQ(json({"analyze", sweep})["sweep"]["parameters"][0]["name"], "B");
  EXPECT_EQ(json({"analyze", sweep, "--run", "3"})["runs"][0]["index"], 3);
}

TEST_F(Analyze, CopesWithEveryKindOfEvent) {
  const std::string input = file("everything.json", trace_with_everything());
  for (const char* format : {"text", "md", "csv", "json"})
    EXPECT_EQ(run({"analyze", input, "--format", format}).status, 0) << format;
}

}  // namespace
}  // namespace warpsight::test

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/analysis/path/predictions.h"
#include "tests/app/cli/command.h"

namespace warpsight::test {
namespace {

using testing::HasSubstr;

TEST(PathCommands, GiveTheFixedKeys) {
  const Command command;
  const std::string trace = command.file("a.json", gemm_beside_collective().json());
  const nlohmann::json path = Command::json({"path", trace});
  EXPECT_EQ(path["step_time_ns"], 1'100'000);
  EXPECT_EQ(path["parts"][0]["part"], "compute");
  EXPECT_EQ(path["rows"][0]["name"], "gemm");
  EXPECT_EQ(path["rows"][0]["kind"], "kernel");
  EXPECT_EQ(path["rows"][0]["ns"], 1'000'000);
  EXPECT_TRUE(path["rows"][0]["rank"].is_null());

  const std::string target = path["rows"][0]["target"];
  const nlohmann::json answer = Command::json({"what-if", trace, "--speed-up", target + "=2x"});
  EXPECT_EQ(answer["predicted_ns"], 815'000);
  EXPECT_LT(answer["range_ns"][0], 815'000);
  EXPECT_GT(answer["range_ns"][1], 815'000);
  EXPECT_EQ(answer["bound"], "communication");
  EXPECT_FALSE(answer["assumptions"].empty());
}

TEST(PathCommands, WhatIsLargeOnThePathIsNotCalledOffIt) {
  const Command command;
  Trace trace = gemm_beside_collective();
  for (const int stream : {30, 31}) {
    for (int step = 0; step < 6; ++step)
      trace.on(0, stream).slice("kernel", "gemm", step * 1100 + 100, 700);
  }
  const std::string text = Command::run({"path", command.file("a.json", trace.json())}).out;
  const std::string off_path = text.substr(text.find("Mostly off the path"));
  EXPECT_THAT(off_path, HasSubstr("AllReduce"));
  EXPECT_THAT(off_path, testing::Not(HasSubstr("gemm")));
}

TEST(PathCommands, ExplainBadQuestions) {
  const Command command;
  const std::string trace = command.file("a.json", gemm_beside_collective().json());
  const std::vector<std::pair<std::vector<std::string>, std::string>> cases = {
      {{"what-if", trace}, "needs a change"},
      {{"what-if", trace, "--speed-up", "gemm"}, "TARGET=N"},
      {{"what-if", trace, "--speed-up", "gemm=0"}, "TARGET=N"},
      {{"what-if", trace, "--speed-up", "gemm=nan"}, "TARGET=N"},
      {{"what-if", trace, "--speed-up", "=2"}, "names nothing"},
      {{"what-if", trace, "--gpu-speed", "-1"}, "--gpu-speed takes"},
      {{"what-if", trace, "--remove", "conv"}, "'conv' matches no"},
      {{"what-if", trace, "--remove", "gemm("}, "gemm("},
      {{"path", trace, command.file("b.json", gemm_beside_collective(300).json())}, "--run"},
      {{"path", trace, "--step-range", "epoch"}, "epoch"}};
  for (const auto& [arguments, message] : cases) {
    const Outcome outcome = Command::run(arguments);
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
}

TEST(PathCommands, APredictionIsNeverReadAsAMeasurement) {
  const Command command;
  const std::string trace = command.file("a.json", gemm_beside_collective().json());
  for (const char* name : {"p.json", "p.csv", "p.md", "p.txt"}) {
    ASSERT_EQ(
        Command::run({"what-if", trace, "--gpu-speed", "2", "--report", command.path(name)}).status,
        0);
    EXPECT_EQ(Command::run({"diff", trace, command.path(name), "--fail-if-slower", "1"}).status, 2)
        << name;
  }
}

}  // namespace
}  // namespace warpsight::test

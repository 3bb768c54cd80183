#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/app/cli/command.h"
#include "tests/support/traces.h"

namespace warpsight::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class Cli : public testing::Test, protected Command {
 protected:
  std::string everything() const { return file("everything.json", trace_with_everything()); }
  std::string product(const std::string& name, int duration) const {
    return file(name, Trace().op("aten::mm", 0, 100).kernel("gemm", 50, 100, duration).json());
  }
  static std::string tables() { return source_path("tests/fixtures/tables.txt").string(); }
};

void expect_keys(const nlohmann::json& object, const std::vector<std::string>& keys) {
  for (const std::string& key : keys) EXPECT_TRUE(object.contains(key)) << key;
}

TEST_F(Cli, InfoGivesTotalsAndDiagnostics) {
  const auto report = json({"info", everything()});
  EXPECT_EQ(report["schema"], 1);
  const auto& first = report["runs"][0];
  expect_keys(first, {"index", "label", "source", "has_timeline", "measurements", "cpu_self_ns"});
  EXPECT_EQ(first["events"], 17);
  EXPECT_EQ(first["wall_ns"], 300'000);
  EXPECT_EQ(first["gpu_time_ns"], 120'000);
  EXPECT_EQ(first["gpu_busy_ns"], 115'000);
  EXPECT_EQ(first["totals"].size(), 11);
  EXPECT_EQ(first["totals"]["kernel"]["count"], 2);
  expect_keys(first["diagnostics"][0], {"code", "severity", "count", "message"});
}

TEST_F(Cli, UnknownIsNullAndNeverZero) {
  const auto first = json({"info", file("cpu.json", Trace().op("a", 0, 5).json())})["runs"][0];
  EXPECT_TRUE(first["gpu_time_ns"].is_null());
  EXPECT_TRUE(json({"info", tables()})["runs"][0]["wall_ns"].is_null());
}

TEST_F(Cli, TableChoosesSortsAndLimitsRows) {
  const auto rows = [&](std::vector<std::string> options) {
    options.insert(options.begin(), "table");
    options.push_back(everything());
    return json(options)["runs"][0]["rows"];
  };
  expect_keys(rows({})[0], {"name", "short_name", "kind", "calls", "cpu_self_ns", "cpu_total_ns",
                            "gpu_self_ns", "gpu_total_ns", "min_ns", "median_ns", "max_ns"});
  EXPECT_EQ(rows({"--kind", "memcpy,memset"}).size(), 2);
  EXPECT_EQ(rows({"--filter", "^aten"})[0]["gpu_self_ns"], 100'000);
  EXPECT_EQ(rows({"--sort", "cpu_total", "--limit", "1"})[0]["name"], "ProfilerStep*");
  EXPECT_EQ(rows({"--limit", "3"}).size(), 3);
  EXPECT_EQ(rows({"--by", "shape", "--kind", "kernel"})[0]["group"], "[[2,3],[3,4]]");
  EXPECT_EQ(rows({"--from", "140us", "--to", "0.154ms"})[0]["name"], "Memcpy HtoD");
}

TEST_F(Cli, TorchFormatReadsBack) {
  const std::string printed =
      file("printed.txt", run({"table", product("a.json", 900), "--format", "torch"}).out);
  const auto row = json({"table", printed, "--kind", "op"})["runs"][0]["rows"][0];
  EXPECT_EQ(row["name"], "aten::mm");
  EXPECT_EQ(row["cpu_self_ns"], 99'000);
  EXPECT_EQ(row["gpu_self_ns"], 900'000);
}

TEST_F(Cli, NamesStayTextInEveryFormat) {
  const std::string trace = file("odd.json", Trace().op("=cmd|`a`,\"b\"\n\x1b[2J", 0, 5).json());
  EXPECT_THAT(run({"table", trace}).out, Not(HasSubstr("\x1b")));
  EXPECT_THAT(run({"table", trace, "--format", "md"}).out,
              HasSubstr(R"(| `` =cmd\|`a`,"b"\n\x1b[2J `` |)"));
  EXPECT_THAT(run({"table", trace, "--format", "csv"}).out, HasSubstr(",\"'=cmd|`a`,\"\"b\"\"\n"));
}

TEST_F(Cli, DiffGivesMetricsAndRows) {
  const auto report = json({"diff", product("a.json", 900), product("b.json", 400)});
  expect_keys(report, {"evidence", "explanation", "warnings"});
  expect_keys(report["metrics"]["step_time"],
              {"before_ns", "after_ns", "delta_ns", "interval_ns", "verdict"});
  expect_keys(report["rows"][0], {"name", "kind", "match", "before", "after"});
  EXPECT_EQ(report["verdict"], "faster");
  EXPECT_EQ(report["headline"], "wall");
  EXPECT_EQ(report["metrics"]["gpu_time"]["delta_ns"], -500'000);
}

TEST_F(Cli, DiffTakesItsSidesFromOneFile) {
  EXPECT_EQ(json({"diff", tables()})["verdict"], "faster");
  const auto swapped = json({"diff", tables(), "--before-run", "After"});
  EXPECT_EQ(swapped["verdict"], "slower");
  EXPECT_EQ(swapped["warnings"][0]["code"], "sides_swapped");
  const Outcome unclear = run({"diff", tables(), product("a.json", 900)});
  EXPECT_EQ(unclear.status, 2);
  EXPECT_THAT(unclear.err, HasSubstr("--before-run"));
  EXPECT_EQ(run({"diff", product("a.json", 900)}).status, 2);
}

TEST_F(Cli, GateSetsTheExitStatus) {
  const auto gate = [&](int after) {
    return run({"diff", product("a.json", 900), product("b.json", after), "--fail-if-slower", "5"})
        .status;
  };
  EXPECT_EQ(gate(940), 0);
  EXPECT_EQ(gate(980), 3);
  EXPECT_EQ(gate(1500), 1);
}

TEST_F(Cli, ImportKeepsSeveralRunsAndSqlReadsThem) {
  ASSERT_EQ(run({"import", everything(), tables(), "-o", path("all.warpsight")}).status, 0);
  EXPECT_EQ(json({"info", path("all.warpsight"), "--run", "After"})["runs"][0]["index"], 2);
  EXPECT_EQ(json({"sql", path("all.warpsight"), "select count(*) n from runs"})["rows"][0]["n"], 3);
  EXPECT_THAT(run({"export", path("all.warpsight"), "-o", path("x.json")}).err, HasSubstr("--run"));
  ASSERT_EQ(run({"export", path("all.warpsight"), "--run", "0", "-o", path("x.json.gz")}).status,
            0);
  EXPECT_TRUE(read_file(path("x.json.gz")).starts_with("\x1f\x8b"));
  EXPECT_EQ(json({"table", path("x.json.gz")})["runs"][0]["rows"],
            json({"table", everything()})["runs"][0]["rows"]);
}

TEST_F(Cli, AFolderPassesOverWhatIsNoProfile) {
  product("rank10.json", 1);
  product("rank2.json", 1);
  file("notes.txt", "hello");
  EXPECT_EQ(json({"info", path("")})["runs"][0]["label"], "rank2");
  EXPECT_THAT(run({"info", path("")}).err, HasSubstr("notes.txt"));
}

TEST_F(Cli, ATraceBesideItsCopiesIsOneRun) {
  const std::string trace = product("trace.json", 1);
  run({"import", trace, "-o", path("saved.warpsight")});
  run({"export", trace, "-o", path("trace.json.gz")});
  EXPECT_EQ(json({"info", path("")})["runs"].size(), 1);
  EXPECT_THAT(run({"info", path("")}).err, HasSubstr("a second copy of the run 'trace'"));
}

TEST_F(Cli, AFolderKeepsItsOrderAndNamesItsFirstDamagedFile) {
  for (int rank = 0; rank < 20; ++rank) product("rank" + std::to_string(rank) + ".json", 1);
  const auto runs = json({"info", path("")})["runs"];
  ASSERT_EQ(runs.size(), 20);
  for (std::size_t rank = 0; rank < 20; ++rank)
    EXPECT_EQ(runs[rank]["label"], "rank" + std::to_string(rank));
  for (const char* name : {"rank7.json", "rank8.json"}) file(name, R"({"traceEvents": [{"ph)");
  EXPECT_THAT(run({"info", path("")}).err, HasSubstr("rank7.json: it is cut off"));
}

TEST_F(Cli, BadInputNamesTheFileAndTheCause) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {path("absent.json"), "No such file"},
      {file("blank.json", " \n"), "empty"},
      {file("other.json", R"({"name": "x"})"), "traceEvents"},
      {file("stub.json", R"({"traceEvents": [{"ph)"), "cut off"},
      {file("noise.bin", std::string("\x01\0\0\0\x02\xff\0\0\0", 9)), "binary"}};
  for (const auto& [input, cause] : cases) {
    const Outcome outcome = run({"table", input});
    EXPECT_EQ(outcome.status, 2);
    EXPECT_EQ(outcome.out, "");
    EXPECT_THAT(outcome.err, HasSubstr(input + ": "));
    EXPECT_THAT(outcome.err, HasSubstr(cause));
  }
}

TEST_F(Cli, BadUsageExitsWithTwo) {
  EXPECT_EQ(run({}).status, 2);
  EXPECT_EQ(run({"--help"}).status, 0);
  const std::vector<std::vector<std::string>> mistakes = {
      {"--kind", "cheese"}, {"--filter", "("}, {"--sort", "colour"}, {"--from", "5"},
      {"--limit", "-1"},    {"--run", "4"},    {"--step", "99"}};
  for (const auto& mistake : mistakes)
    EXPECT_EQ(run({"table", everything(), mistake[0], mistake[1]}).status, 2) << mistake[0];
}

TEST_F(Cli, AnInputIsNeverWrittenOver) {
  const std::string input = everything();
  std::filesystem::create_symlink(input, path("link.json"));
  for (const char* command : {"import", "export"})
    EXPECT_EQ(run({command, input, "-o", path("link.json")}).status, 2);
  EXPECT_EQ(read_file(input), trace_with_everything());
}

}  // namespace
}  // namespace warpsight::test

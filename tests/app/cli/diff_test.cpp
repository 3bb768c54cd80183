#include <gmock/gmock.h>

#include "tests/app/cli/command.h"
#include "tests/support/programs.h"
#include "tests/support/stories.h"

namespace warpsight::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

class Diff : public testing::Test, public Command {
 protected:
  std::string program(const std::string& name, const LaunchList& launches) const {
    return file(name, trace_of({launches}).json());
  }
  std::string product(const std::string& name, std::int64_t duration) const {
    return program(name, {{"aten::mm", "gemm", duration}});
  }
  // A table of self CPU milliseconds.
  std::string table(const std::string& name,
                    const std::vector<std::pair<std::string, int>>& rows) const {
    const std::string rule = "----------  ----------  ----------  ----------\n";
    const auto cell = [](const std::string& text) {
      return std::string(10 - text.size(), ' ') + text + "  ";
    };
    std::string text =
        rule + cell("Name") + cell("Self CPU") + cell("CPU total") + "# of Calls\n" + rule;
    int total = 0;
    for (const auto& [op, time] : rows) {
      const std::string figure = cell(std::to_string(time) + ".000ms");
      text += cell(op).append(figure).append(figure).append(cell("5")).append("\n");
      total += time;
    }
    return file(name, text + rule + "Self CPU time total: " + std::to_string(total) + ".000ms\n");
  }
};

TEST_F(Diff, SaysWhatHidesAnImprovement) {
  const Outcome outcome = run({"diff", table("a.txt", {{"add_", 900}, {"mm", 60}}),
                               table("b.txt", {{"add_", 918}, {"mm", 30}}), "--format", "md"});
  EXPECT_THAT(outcome.out,
              AllOf(StartsWith("### Inconclusive: self CPU time fell by 1."),
                    HasSubstr("- `mm` became 2.00× faster (−30.00 ms).\n"
                              "- `add_`, with 94 % of the time, hides it (+18.00 ms).\n")));
}

TEST_F(Diff, CallsUnrelatedProfilesUnrelated) {
  const std::string a = table("a.txt", {{"conv", 90}, {"pool", 60}, {"norm", 30}, {"relu", 20}});
  const std::string b = table("b.txt", {{"sort", 9}, {"scan", 6}, {"hash", 3}, {"join", 2}});
  const Outcome outcome = run({"diff", a, b, "--fail-if-slower", "5"});
  EXPECT_THAT(outcome.out, StartsWith("Unrelated:"));
  EXPECT_EQ(outcome.status, 3);
  EXPECT_EQ(json({"diff", a, b, "--assume-related"})["verdict"], "faster");
}

TEST_F(Diff, TheGateSaysHowManyRunsWouldSettleIt) {
  const Outcome outcome =
      run({"diff", "--before", product("a1.json", 1000), product("a2.json", 1030),
           product("a3.json", 970), "--after", product("b1.json", 1050), product("b2.json", 1081),
           product("b3.json", 1019), "--fail-if-slower", "2"});
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.err, HasSubstr("About 10 runs a side would settle it."));
}

TEST_F(Diff, AMissingRankIsNoSpeedUp) {
  const auto rank = [&](int number) {
    return file(std::to_string(number) + ".json", rank_trace(number, 100, 0).json());
  };
  const auto report = json({"diff", "--before", rank(0), rank(1), "--after", rank(0)});
  EXPECT_EQ(report["metrics"]["gpu_time"]["verdict"], "inconclusive");
  EXPECT_EQ(report["warnings"][0]["code"], "different_ranks");
}

TEST_F(Diff, IdleTimeComesWithItsCause) {
  const LaunchList fed = {{"aten::mm", "gemm", 380}};
  const auto report = json({"diff", file("a.json", starved_of_data().json()),
                            file("b.json", trace_of({fed, fed, fed}).json())});
  EXPECT_EQ(report["explanation"][0]["part"], "gpu_idle");
  EXPECT_EQ(report["explanation"][0]["delta_ns"], -614'000);
  EXPECT_EQ(report["explanation"][0]["causes"][0]["part"], "data_loading");
}

TEST_F(Diff, WritesEveryReportAndKeepsNamesAsText) {
  const std::string name = "=<script>`|@all";
  std::vector<std::string> arguments = {"diff", program("<b>.json", {{name, name, 900}}),
                                        program("b.json", {{name, name, 400}})};
  for (const char* report : {"r.md", "r.html", "r.csv", "r.json"})
    arguments.insert(arguments.end(), {"--report", path(report)});
  ASSERT_EQ(run(arguments).status, 0);
  EXPECT_THAT(read_file(path("r.md")),
              HasSubstr("| `` =<script>`\\|@all `` | 900.0 µs | 400.0 µs | −500.0 µs |"));
  EXPECT_THAT(read_file(path("r.html")),
              AllOf(HasSubstr("<svg"), HasSubstr("=&#60;script&#62;"), Not(HasSubstr("<script")),
                    Not(HasSubstr("<b>")), Not(HasSubstr("://"))));
  EXPECT_THAT(read_file(path("r.csv")), HasSubstr("\n'=<script>"));
  EXPECT_EQ(nlohmann::json::parse(read_file(path("r.json")))["rows"][0]["name"], name);
}

TEST_F(Diff, AReportNeverReplacesAnInput) {
  const std::string before = product("a.json", 900);
  const std::string original = read_file(before);
  const Outcome outcome = run({"diff", before, product("b.json", 400), "--report", before});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("a.json: it is an input"));
  EXPECT_EQ(read_file(before), original);
  EXPECT_THAT(run({"diff", before, before, "--report", path("r.pdf")}).err,
              HasSubstr("must end in .md"));
}

}  // namespace
}  // namespace warpsight::test

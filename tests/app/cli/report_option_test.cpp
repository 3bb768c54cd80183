#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "app/engine/report_files.h"
#include "base/error.h"
#include "report/pages/reports.h"
#include "tests/app/cli/command.h"
#include "tests/support/stories.h"

namespace warpsight::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

class ReportOption : public testing::Test, public Command {
 protected:
  std::string html_of(std::vector<std::string> arguments) const {
    arguments.insert(arguments.end(), {"--report", path("r.html")});
    EXPECT_EQ(run(arguments).status, 0);
    return read_file(path("r.html"));
  }

  const std::string trace_ = file("starved.json", starved_of_data().json());
};

TEST_F(ReportOption, ReplacesItsOwnReportsAndNothingElse) {
  for (const char* command : {"analyze", "kernel"}) {
    for (const char* name : {"r.md", "r.html", "r.png", "r.json", "r.csv", "r.txt"}) {
      SCOPED_TRACE(std::string(command) + " " + name);
      const std::vector<std::string> arguments = {command, trace_, "--report", file(name, "")};
      EXPECT_EQ(run(arguments).out, run({command, trace_}).out);
      EXPECT_GT(read_file(path(name)).size(), 100);
      EXPECT_EQ(run(arguments).status, 0);
      file(name, "### My notes\n");
      EXPECT_THAT(run(arguments).err, HasSubstr("is not a report of Warpsight's"));
      EXPECT_EQ(read_file(path(name)), "### My notes\n");
    }
    EXPECT_THAT(run({command, trace_, "--report", trace_}).err, HasSubstr("it is an input"));
  }
}

TEST_F(ReportOption, AReportThatTheUserAddedToIsKept) {
  const std::vector<std::string> arguments = {"analyze", trace_, "--report", path("r.md")};
  run(arguments);
  EXPECT_THAT(read_file(path("r.md")), StartsWith(run({"analyze", trace_, "--format", "md"}).out));
  file("r.md", read_file(path("r.md")) + "My conclusion.\n");
  EXPECT_EQ(run(arguments).status, 2);
}

TEST_F(ReportOption, HtmlHasTheChartsOfEachPage) {
  EXPECT_THAT(html_of({"analyze", trace_}),
              AllOf(HasSubstr("<title>GPU idle: 1.86 ms · 62.0 %</title>"),
                    HasSubstr("<title>Step 2 · 1.00 ms</title>")));
  EXPECT_THAT(html_of({"kernel", trace_}), AllOf(HasSubstr("<title>3 calls of 380.0 µs"),
                                                 HasSubstr(">Duration over time</text>")));
  EXPECT_THAT(html_of({"analyze", file("a.json", rank_trace(0, 400, 0).json()),
                       file("b.json", rank_trace(1, 0, 90'000).json())}),
              HasSubstr(">400.0 µs</text>"));
  EXPECT_THAT(html_of({"analyze", file("sweep.txt", printed_sweep())}), HasSubstr("<polyline"));
}

TEST_F(ReportOption, AnyTableCanBeSavedAsAPage) {
  const DocumentSource source = [](const ReportOptions& options) {
    return grid_document("Query", {{{"n", "n", Unit::Count}}, {{std::int64_t{1200}}}}, options);
  };
  save_document(path("q.md"), source);
  EXPECT_THAT(read_file(path("q.md")), StartsWith("### Query\n\n| n |\n| ---: |\n| 1,200 |\n"));
  EXPECT_THROW(save_document(path("q.json"), source), Error);
}

}  // namespace
}  // namespace warpsight::test

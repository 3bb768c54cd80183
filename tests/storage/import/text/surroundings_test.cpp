// What all text formats share: decoding, unwrapping, labels, numbers and bad input.

#include "base/text.h"
#include "storage/import/core/importer.h"
#include "storage/import/text/scan/line_splitter.h"
#include "tests/storage/import/text/text_test_support.h"

namespace warpsight::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

const std::string kTable = "Name  Self CPU  # of Calls\naten::mm  1.500ms  2\n";

std::string name_read_from(const std::string& printed) {
  return import_one("Name  Self CPU\n" + printed + "  1us\n").summary.rows.at(0).name;
}

// The total of a CSV row with these cells, or else the reason why it is refused.
std::string total_read_from(const std::string& total, const std::string& average) {
  const std::string csv =
      "Time (%);Total Time (ns);Instances;Avg (ns);Name\n100;" + total + ";1;" + average + ";k\n";
  const std::string error = import_error(csv);
  return error == "accepted" ? std::to_string(*import_one(csv).summary.rows.at(0).gpu_self) : error;
}

TEST(TextDecoding, UndoesWhatTerminalsAndBrowsersDo) {
  EXPECT_EQ(name_read_from("\x1B[1;31mred\x1B[0m"), "red");
  EXPECT_EQ(name_read_from("f&lt;a&gt;(T&amp;, U&, &#39;x&#x27;)"), "f<a>(T&, U&, 'x')");
  EXPECT_EQ(name_read_from("a\u00A0b\u200B（c）"), "a b(c)");
  for (const std::string micro : {"us", "µs", "μs", "ΜS", "\xB5s", " us"}) {
    EXPECT_EQ(import_one("Name  Self CPU\nf  1.001" + micro).summary.rows.at(0).cpu_self, 1001);
  }
}

TEST(TextDecoding, SplitsLinesAlikeWhereverChunksEnd) {
  const std::string_view bytes = "one\ntwo\r\n\r\n10%\r100%\nlast";
  for (std::size_t cut = 0; cut <= bytes.size(); ++cut) {
    std::vector<std::string> lines;
    text::LineSplitter splitter([&](const text::Line& line) {
      lines.push_back(std::to_string(line.place.line) + " " + std::string(line.text));
    });
    splitter.feed(bytes.substr(0, cut));
    splitter.feed(bytes.substr(cut));
    splitter.finish();
    EXPECT_THAT(lines, ElementsAre("1 one", "2 two", "3 ", "4 10%", "4 100%", "5 last")) << cut;
  }
}

TEST(TextDecoding, FindsATableAfterAVeryLongLine) {
  const auto run = import_one(std::string(2 * text::LineSplitter::kMaxLine, 'x') + "\n" + kTable);
  EXPECT_EQ(run.summary.rows.size(), 1);
}

TEST(TextWrapping, SortsOutInterleavedRanks) {
  const auto runs = import_all(R"([rank1]: 09:59:59 Name  Self CPU
[rank10]: 09:59:59 Name  Self CPU
[rank10]: 10:00:00 slow  9.000ms
[rank1]: 10:00:00 fast  1.000ms
[rank2]: 10:00:00 waiting
[rank1]: 10:00:01 Self CPU time total: 1.000ms)");
  ASSERT_THAT(labels_of(runs), ElementsAre("rank 1", "rank 10"));
  EXPECT_EQ(runs[1].rank, 10);
  EXPECT_THAT(kinds_and_names(runs[0]), ElementsAre("op fast"));
  EXPECT_THAT(kinds_and_names(runs[1]), ElementsAre("op slow"));
  EXPECT_EQ(runs[1].summary.cpu_self, std::nullopt);
}

TEST(TextWrapping, ReadsOtherWaysOfShowingATable) {
  const Summary expected = import_one(kTable).summary;
  for (const std::string shown : {
           "INFO 12:00:01 train.py:9] Name  Self CPU  # of Calls\naten::mm  1.500ms  2\n",
           "| Name | Self CPU | # of Calls |\n|:--|--:|--:|\n| `aten::mm` | **1.500ms** | 2 |\n",
           "│ Name │ Self CPU │ # of Calls │\n├──────┼──────┼──────┤\n│ aten::mm │ 1.500ms │ 2 │\n",
           "report\n\n,# of Calls,SELF CPU (ms),name,\n0,2,1.5,aten::mm,\nTotal,2,1.5,,\n,,,,\n",
           R"('----  ----  \n Name  Self CPU  # of Calls\n----  \naten::mm  1.500ms  2\n')",
       }) {
    EXPECT_EQ(import_one(shown).summary, expected) << shown;
  }
}

TEST(TextWrapping, ReadsNotebooksEvenWhenCutOff) {
  const std::string cell = R"({"cell_type": "code", "outputs": [{"text": [)" +
                           json_quote(kTable + "bad  1.0ms  2  3\n") +
                           R"(]}], "source": ["# code"]})";
  const std::string start =
      R"({"cells": [{"cell_type": "markdown", "source": "## Eager"}, )" + cell + ", " + cell;
  const auto runs = import_all(start + "]}");
  ASSERT_THAT(labels_of(runs), ElementsAre("Eager", "input #1"));
  EXPECT_THAT(dropped_places(runs[0]), ElementsAre("cell 2, line 3"));
  EXPECT_EQ(runs[1].diagnostics.count(DiagnosticCode::Truncated), 0);
  EXPECT_EQ(import_all(start + ", {").at(1).diagnostics.count(DiagnosticCode::Truncated), 1);
}

TEST(TextLabels, ComeFromTheNearestHeading) {
  const auto runs = import_all("# Results\n## Eager\nThis one is slow.\n```\n" + kTable +
                               "```\nAfter the fix:\n$ python run.py\nseed 1\n" + kTable +
                               "\n=====\nFused\n=====\n" + kTable + "\nbatch 64\n" + kTable +
                               "\n## Eager\n" + kTable);
  EXPECT_THAT(labels_of(runs),
              ElementsAre("Eager", "After the fix", "Fused", "batch 64", "Eager (2)"));
  EXPECT_EQ(import_one("## Eager\n" + kTable).label, "input");
}

TEST(TextLabels, LoseTheFilesEndingInAnyCase) {
  EXPECT_EQ(label_from_name("runs/Before.PT.Trace.JSON"), "Before");
}

TEST(TextHeaders, MayEndInARemarkThatEndsInAFigure) {
  const warpsight::Run run = import_one(
      "Name  Self CPU %  Self CPU  CPU total  # of Calls  with batch 32\n"
      "aten::mm  100.00%  1.500ms  1.500ms  2\n");
  EXPECT_EQ(run.summary.rows.at(0).calls, 2);
}

TEST(TextNumbers, AreReadInEveryGrouping) {
  for (const char* total : {"1234567", "1,234,567", "1.234.567", "1 234 567", "1’234’567",
                            "123,4567", "12,34,567", "1.234567e6", "1234567.0"}) {
    EXPECT_EQ(total_read_from(total, "0.5"), "1234567") << total;
  }
}

TEST(TextNumbers, ThatAreUnclearFollowTheirTableOrAreRefused) {
  EXPECT_EQ(total_read_from("536,871", "0.5"), "536871");
  EXPECT_EQ(total_read_from("536,871", "0,5"), "537");
  EXPECT_EQ(total_read_from("536.871", "0,5"), "536871");
  EXPECT_THAT(total_read_from("536,871", "5"),
              AllOf(HasSubstr("two ways"), HasSubstr("line 2: 536,871")));
  EXPECT_THAT(total_read_from("1,23,4", "5"), HasSubstr("malformed"));
  EXPECT_THAT(total_read_from("1e30", "5"), HasSubstr("out of range"));
}

TEST(TextNumbers, AreRefusedWhenTheirGroupsLookLikeCells) {
  EXPECT_THAT(import_error("Time (%) Total Time (ns) Instances Name\n100,0 9 215 890 3 k\n"),
              HasSubstr("two ways"));
  EXPECT_THAT(import_error("Time (%),Total Time (ns),Instances,Name\n100.0,9,215,3,k\n"),
              HasSubstr("two ways"));
}

TEST(BadText, ReportsEachRowThatCannotBeRead) {
  const auto run = import_one(
      kTable + "short  4  5\nUserWarning: not a row\naten::add  2.000ms  1\nodd  1.000ms  2.5\n");
  EXPECT_THAT(kinds_and_names(run), ElementsAre("op aten::mm", "op aten::add"));
  EXPECT_THAT(dropped_places(run), ElementsAre("line 3", "line 6: 2.5"));
}

TEST(BadText, KeepsAnUnreadableTableAsAnEmptyRun) {
  const auto runs = import_all("Name  Self CPU  # of Calls\na  1  2\n" + kTable);
  ASSERT_EQ(runs.size(), 2);
  EXPECT_THAT(dropped_places(runs[0]), ElementsAre("line 2"));
  EXPECT_TRUE(runs[1].diagnostics.all().empty());
}

TEST(BadText, ReportsARowCutInsideItsQuotes) {
  const auto run =
      import_one("Time (%),Total Time (ns),Instances,Name\n50,1,1,\"a\nb\"\n50,1,1,\"f(int, ");
  EXPECT_THAT(kinds_and_names(run), ElementsAre("kernel a b"));
  EXPECT_THAT(dropped_places(run), ElementsAre("line 4"));
}

TEST(BadText, SaysWhyThereIsNoProfile) {
  EXPECT_THAT(import_error("[INFO] epoch 1 loss 0.5\n"),
              AllOf(HasSubstr("Looked for"), HasSubstr("nsys stats")));
  EXPECT_THAT(import_error(R"({"name": "package"})"), HasSubstr("JSON with no traceEvents"));
  EXPECT_THAT(import_error(R"({"cells": [], "nbformat": 4})"),
              HasSubstr("the notebook has no profile"));
  EXPECT_THAT(import_error("\nName  Self CPU\n"), HasSubstr("line 2 starts a table with no rows"));
  EXPECT_THAT(import_error("Time (%),Total Time (ns),Instances\n100,5,1\n"),
              HasSubstr("no Name column"));
}

}  // namespace
}  // namespace warpsight::test

#include "storage/model/marks.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "app/engine/open.h"
#include "app/engine/save.h"
#include "base/temporary_folder.h"
#include "storage/document/document.h"
#include "storage/sqlite/database.h"
#include "tests/support/traces.h"

namespace warpsight::test {
namespace {

class SavedMarks : public testing::Test {
 protected:
  SavedMarks() {
    const std::vector<RunPtr> runs(2, Trace().op("aten::mm", 1000, 500).run());
    save_runs(runs, path, progress, std::vector<std::vector<Mark>>{{}, marks});
  }
  std::vector<RunPtr> open(const std::filesystem::path& file) {
    return open_inputs({file.string()}, progress).runs;
  }

  std::vector<Mark> marks = {{{5, 5}, ""}, {{7, 400}, "slow \"<b>\" 100% \\ 遅い'; --"}};
  TemporaryFolder folder;
  std::filesystem::path path = folder.path() / "marked.warpsight";
  Progress progress;
};

TEST_F(SavedMarks, SurviveImportAndExport) {
  save_runs(open(path), folder.path() / "again.warpsight", progress);
  const std::vector<RunPtr> again = open(folder.path() / "again.warpsight");
  EXPECT_TRUE(marks_of(*again[0]).empty());
  EXPECT_EQ(marks_of(*again[1]), marks);
  export_trace(*again[1], folder.path() / "trace.json", progress);
  EXPECT_EQ(marks_of(*open(folder.path() / "trace.json")[0]), marks);
}

TEST_F(SavedMarks, AreInTheirViewOnBothClocks) {
  EXPECT_EQ(
      sqlite::Database::create(path).integer("SELECT count(*) FROM marks WHERE run = 1 AND "
                                             "offset_ns = 7 AND duration_ns = 393 AND start_ns = "
                                             "1000007 AND end_ns = 1000400 AND note LIKE 'slow%'"),
      1);
}

TEST_F(SavedMarks, AFileWithoutTheTableHasNone) {
  sqlite::Database::create(path).execute("DROP VIEW marks; DROP TABLE mark");
  EXPECT_TRUE(marks_of(*open(path)[1]).empty());
}

TEST_F(SavedMarks, AWildOneIsDamage) {
  sqlite::Database::create(path).execute("UPDATE mark SET duration_ns = 9223372036854775807");
  EXPECT_THAT([&] { open(path); }, testing::ThrowsMessage<Error>(testing::HasSubstr("damaged")));
}

TEST(Marks, EntriesOfATraceThatAreNotMarksArePassedOver) {
  const RunPtr run = Trace()
                         .op("aten::mm", 0, 5)
                         .with(R"("warpsightMarks": [3, {"start_ns": 9, "end_ns": 2}, {"note": "x"},
                                                     {"start_ns": 1, "end_ns": 2}])")
                         .run();
  EXPECT_EQ(marks_of(*run), std::vector<Mark>({{{1, 2}, ""}}));
}

}  // namespace
}  // namespace warpsight::test

#include <QFile>
#include <QPushButton>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "app/engine/save.h"
#include "tests/support/files.h"
#include "tests/support/gui/driver.h"
#include "tests/support/traces.h"

namespace warpsight::test {
namespace {

using testing::Contains;
using testing::HasSubstr;

// A run of 120,000 events in 0.8 s, which is saved with its results.
const std::string& bytes_to_browse() {
  static const std::string bytes = [] {
    Trace trace;
    for (std::int64_t i = 0; i < 40'000; ++i)
      trace.op("aten::mm", 20 * i, 10).kernel("gemm", 20 * i + 1, 20 * i + 4, 5);
    const QTemporaryDir folder;
    const std::string path = folder.filePath("run.warpsight").toStdString();
    Run run = *trace.run();
    run.label = "long job";
    run.diagnostics.add(DiagnosticCode::Dropped, "the recorder fell behind");
    Progress progress;
    save_runs(std::vector{std::make_shared<const Run>(std::move(run))}, path, progress);
    return read_file(path);
  }();
  return bytes;
}

class Browse : public testing::Test {
 protected:
  Browse() { app_.open({saved_}, "browse"); }
  void look_at(double milliseconds) {
    app_.timeline()->viewport().show_time(milliseconds * 1e6, 1e6);
    app_.settle();
  }

  Driver app_;
  QString saved_ = app_.file("run.warpsight", bytes_to_browse());
};

TEST_F(Browse, ShowsAFileAndItsResultsWithoutLoadingIt) {
  EXPECT_TRUE(app_.session().runs().empty());
  EXPECT_THAT(app_.label("browse_note"), HasSubstr("120,000 events, those under"));
  EXPECT_THAT(app_.label("browse_headline"), HasSubstr("GPU"));
  EXPECT_THAT(app_.column("browse_kernels"), Contains("gemm"));
  look_at(400);
  EXPECT_THAT(app_.label("browse_note"), HasSubstr("all drawn"));
  app_.key(Qt::Key_M);
  EXPECT_TRUE(app_.timeline()->state().marks.empty());
  app_.key(Qt::Key_W, Qt::ControlModifier);
  EXPECT_THAT(app_.all_labels(), HasSubstr("Open or drop"));
}

TEST_F(Browse, WarnsOfWhatTheRunLost) {
  EXPECT_THAT(app_.all_labels(), HasSubstr("the recorder fell behind"));
  EXPECT_EQ(app_.label("status"), "long job · not loaded");
}

TEST_F(Browse, AShortPartIsNamedByTimesThatDiffer) {
  app_.timeline()->viewport().show_time(400e6, 40e3);
  app_.settle();
  app_.press("Load this part");
  EXPECT_THAT(app_.workspace.current()->label,
              testing::ContainsRegex("from 400.0+ ms to 400.040* ms"));
}

TEST_F(Browse, LoadsThePartInViewAndThenAll) {
  look_at(400);
  app_.press("Load this part");
  ASSERT_EQ(app_.session().runs().size(), 1);
  EXPECT_NEAR(static_cast<double>(app_.workspace.current()->timeline->size()), 150, 3);
  EXPECT_FALSE(app_.timeline()->state().shows_sketch());

  app_.key(Qt::Key_9, Qt::ControlModifier);
  app_.press("Load all");
  EXPECT_EQ(app_.workspace.current()->timeline->size(), 120'000);
  EXPECT_EQ(app_.workspace.preview(), nullptr);
  EXPECT_NEAR(app_.timeline()->state().begin, 400e6, 1e5);
}

TEST_F(Browse, AFileThatIsCutIsAnError) {
  ASSERT_TRUE(QFile::resize(saved_, static_cast<qint64>(bytes_to_browse().size() / 2)));
  look_at(700);
  EXPECT_THAT(app_.all_labels(), HasSubstr("run.warpsight: it has changed since it was opened"));
}

TEST_F(Browse, AFileThatIsReplacedIsNotLoadedInItsPlace) {
  Progress progress;
  save_runs(std::vector{Trace().op("other", 0, 1).run()}, saved_.toStdString(), progress);
  app_.press("Load all");
  EXPECT_TRUE(app_.session().runs().empty());
  EXPECT_THAT(app_.all_labels(), HasSubstr("it has changed since it was opened"));
}

}  // namespace
}  // namespace warpsight::test

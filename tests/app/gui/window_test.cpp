#include <QApplication>
#include <QClipboard>
#include <QFileDialog>
#include <QLabel>
#include <QLineEdit>
#include <QProcess>
#include <QPushButton>
#include <QTest>
#include <QTimer>
#include <latch>
#include <thread>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "app/gui/pages/registry.h"
#include "tests/support/files.h"
#include "tests/support/gui/driver.h"
#include "tests/support/traces.h"
#include "views/common/qt_text.h"

namespace warpsight::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

std::string product(std::string_view kernel, int duration) {
  return Trace().op("aten::mm", 0, 100).kernel(kernel, 50, 100, duration).json();
}

TEST(Window, OpensAndSavesThroughItsDialogs) {
  Driver app;
  answer_dialog(app.file("trace.json", product("gemm", 900)));
  app.key(Qt::Key_O, Qt::ControlModifier);
  ASSERT_EQ(app.session().runs().size(), 1);
  const std::string opened = dump(*app.session().runs()[0]);

  app.window.activateWindow();
  ASSERT_TRUE(QTest::qWaitForWindowActive(&app.window));
  answer_dialog(app.folder.filePath("kept"));
  app.press("Save");
  app.open({app.folder.filePath("kept.warpsight")});
  ASSERT_EQ(app.session().runs().size(), 2);
  EXPECT_EQ(dump(*app.session().runs()[1]), opened);
}

TEST(Window, ComparesTwoFilesAndSwapsThem) {
  Driver app;
  app.open({app.file("old.json", product("slow_gemm", 900)),
            app.file("new.json", product("fast_gemm", 400))},
           "");
  EXPECT_EQ(app.label("verdict"), "▼ Faster:");
  EXPECT_EQ(app.label("headline"), "wall time fell by 50.0 %");
  EXPECT_THAT(app.column("change_table", 3), ElementsAre("−500.0 µs"));
  const TimelineState& state = app.timeline()->state();
  EXPECT_EQ(state.ribbons.size(), 1);
  const auto width_of = [&](std::size_t pane, const char* name) {
    return state.rect_of({pane, event_named(state.panes[pane].scene->timeline(), name)})->width();
  };
  EXPECT_NEAR(width_of(0, "slow_gemm") / width_of(1, "fast_gemm"), 2.25, 0.01);

  app.click(app.point_of("fast_gemm", 1));
  EXPECT_THAT(app.column("change_table"), ElementsAre("slow_gemm → fast_gemm"));
  app.press("Swap");
  EXPECT_EQ(app.label("headline"), "wall time rose by 100.0 %");
  app.press("Copy as Markdown");
  EXPECT_THAT(QApplication::clipboard()->text().toStdString(),
              HasSubstr("| `aten::mm` | 400.0 µs | 900.0 µs | +500.0 µs |"));
}

TEST(Window, PastedBeforeAndAfterGoToCompare) {
  Driver app;
  QApplication::clipboard()->setText(qt(read_file(source_path("tests/fixtures/tables.txt"))));
  app.key(Qt::Key_V, Qt::ControlModifier);
  EXPECT_EQ(app.label("headline"), "GPU time fell by 50.0 %");
  EXPECT_THAT(app.column("change_table"), ElementsAre("aten::mm", "aten::add"));
  EXPECT_EQ(app.window.focusWidget(), app.visible<TableView>("change_table"));

  app.press("Summary");
  EXPECT_THAT(app.all_labels(), HasSubstr("it has no timeline"));
  EXPECT_THAT(app.column("run_list"), ElementsAre("Before", "After"));
  app.click_row("run_list", 1);
  EXPECT_THAT(app.column("op_table"), ElementsAre("aten::add", "aten::mm"));
}

TEST(Window, BadInputIsNamedAndKeepsWhatIsOpen) {
  Driver app;
  app.open({app.file("good.json", product("gemm", 900))});
  app.open({app.file("blank.json", "")});
  EXPECT_THAT(app.label("banner_message"), HasSubstr("blank.json: it is empty"));
  EXPECT_THAT(app.column("op_table"), ElementsAre("aten::mm"));
}

TEST(Window, RepairsShowInABanner) {
  Driver app;
  const std::string whole = product("gemm", 900);
  app.open({app.file("cut.json", whole.substr(0, whole.size() - 20))});
  EXPECT_THAT(app.label("banner_message"), HasSubstr("cut off"));
}

TEST(Window, CancelDropsALoad) {
  Driver app;
  app.documents.open_files({app.file("trace.json", product("gemm", 900))});
  app.press("Cancel");
  EXPECT_TRUE(app.session().runs().empty());
  app.press("Try a run from an H200");
  EXPECT_THAT(app.label("status"), HasSubstr("recorded-gpu"));
  app.key(Qt::Key_W, Qt::ControlModifier | Qt::ShiftModifier);
  EXPECT_TRUE(app.session().runs().empty());
}

TEST(Window, NamesStayPlainTextAndBreakNoLayout) {
  Driver app;
  const std::string name = "<img src=x>&" + std::string(10'000, 'W');
  app.open({app.file("odd.json", Trace().op(name, 0, 100).json())});
  const QSize size = app.window.size();
  app.click(app.point_of(name));
  EXPECT_EQ(app.visible<QLabel>("details_title")->textFormat(), Qt::PlainText);
  EXPECT_EQ(app.window.size(), size);
  EXPECT_LE(app.window.minimumSizeHint().width(), 1280);
  const QModelIndex cell = app.visible<TableView>("op_table")->model()->index(0, 0);
  EXPECT_THAT(cell.data(Qt::ToolTipRole).toString().toStdString(), Not(HasSubstr("<img")));
}

TEST(Window, DrawsTheTimelineWithoutWaitingForTheTable) {
  Driver app;
  std::latch has_begun(1);
  std::latch may_end(1);
  std::jthread slow_analysis;
  app.documents.open_files_then({app.file("a.json", product("gemm", 900))}, [&](Opened opened) {
    slow_analysis = std::jthread([&, run = opened.runs[0]] {
      app.session().once<AnalysedRun>(run, {}, [&] {
        has_begun.count_down();
        may_end.wait();
        return analyse(run);
      });
    });
    has_begun.wait();
    app.workspace.show(opened, "timeline");
  });
  EXPECT_TRUE(QTest::qWaitFor(
      [&] { return app.workspace.current() && !app.timeline()->state().panes.empty(); }, 60'000));
  EXPECT_THAT(app.label("status"), HasSubstr("analysing"));
  EXPECT_THAT(app.column("op_table"), ElementsAre());
  may_end.count_down();
  app.settle();
  EXPECT_THAT(app.column("op_table"), ElementsAre("aten::mm"));
  EXPECT_THAT(app.label("status"), HasSubstr("3 events"));
}

TEST(Window, APageThatIsNotShownCostsNothing) {
  Driver app;
  app.open({app.file("a.json", product("gemm", 900))}, "overview");
  EXPECT_EQ(app.session().ready<Scene>(app.workspace.current()), nullptr);
  app.press("Timeline");
  EXPECT_NE(app.session().ready<Scene>(app.workspace.current()), nullptr);
}

TEST(Window, EveryPageHasItsKeyAndButtonAndFitsASmallScreen) {
  Driver app;
  app.window.resize(1280, 720);
  app.press("Try a before and after");
  for (const PageKind& kind : page_kinds()) {
    if (kind.needs == PageNeeds::NoRuns || kind.needs == PageNeeds::APreview) continue;
    const QKeyCombination keys = QKeySequence(kind.keys)[0];
    app.key(keys.key(), keys.keyboardModifiers());
    const auto buttons = app.window.findChildren<QPushButton*>();
    EXPECT_TRUE(std::ranges::any_of(buttons, [&](const QPushButton* each) {
      return each->isChecked() && each->text() == QString(kind.title).remove('&');
    })) << kind.name;
    EXPECT_EQ(app.window.size(), QSize(1280, 720)) << kind.name;
  }
}

TEST(Window, KeysTurnFromRunToRunAndClosingOneKeepsThePage) {
  Driver app;
  app.open({app.file("a.json", product("one", 900)), app.file("b.json", product("two", 900))},
           "kernels");
  app.key(Qt::Key_PageDown, Qt::ControlModifier);
  EXPECT_THAT(app.column("kernel_list"), ElementsAre("two"));
  app.key(Qt::Key_W, Qt::ControlModifier);
  EXPECT_THAT(app.column("kernel_list"), ElementsAre("one"));
  app.key(Qt::Key_W, Qt::ControlModifier);
  app.press("Record");
  app.use_menu("Start");
  EXPECT_THAT(app.all_labels(), HasSubstr("Open or drop"));
}

TEST(Window, SavesAnyPageInEachFormatButNeverOverAnotherKindOfFile) {
  Driver app;
  app.open({app.file("old.json", product("slow_gemm", 900)),
            app.file("new.json", product("fast_gemm", 400))},
           "sql");
  app.use_menu("Run the query");
  for (const QString page : {"SQL", "Overview", "Timeline", "Kernels", "Compare"}) {
    app.press(page);
    for (const QString ending : {".md", ".html", ".png"}) {
      const QString path = app.folder.filePath(page + ending);
      answer_dialog(path);
      app.use_menu("Save this page");
      if (ending == ".png") {
        EXPECT_GT(QImage(path).height(), 50) << path.toStdString();
      } else {
        EXPECT_THAT(read_file(path.toStdString()), testing::ContainsRegex("slow.?_gemm|aten::mm"))
            << path.toStdString();
      }
    }
  }
  EXPECT_THAT(read_file(app.folder.filePath("SQL.md").toStdString()),
              testing::AllOf(HasSubstr("Run 1 is new"), testing::ContainsRegex("select|SELECT")));
  const QString notes = app.file("notes.md", "# My notes\n");
  answer_dialog(notes);
  app.use_menu("Save this page");
  EXPECT_THAT(app.label("banner_message"), HasSubstr("notes.md"));
  EXPECT_EQ(read_file(notes.toStdString()), "# My notes\n");
}

struct Finished {
  int status;
  std::string errors;
};

Finished start(const QString& program, const QStringList& arguments) {
  QProcess process;
  process.start(QApplication::applicationDirPath() + "/../bin/" + program, arguments);
  process.waitForFinished(120'000);
  return {process.exitStatus() == QProcess::NormalExit ? process.exitCode() : -1,
          process.readAllStandardError().toStdString()};
}

TEST(Program, TakesAScreenshotWithEitherPainter) {
  const QTemporaryDir folder;
  for (const QString renderer : {"raster", "opengl", "auto"}) {
    const QString path = folder.filePath(renderer + ".png");
    EXPECT_EQ(start("warpsight",
                    {"open", "--sample", "--compare", "--renderer", renderer, "--screenshot", path})
                  .status,
              0);
    EXPECT_EQ(QImage(path).size(), QSize(1600, 900));
  }
}

TEST(Program, ExitsWithTwoOnBadInput) {
  const QTemporaryDir folder;
  const Finished missing =
      start("warpsight-gui", {"absent.json", "--screenshot", folder.filePath("a.png")});
  EXPECT_EQ(missing.status, 2);
  EXPECT_THAT(missing.errors, HasSubstr("absent.json: cannot open it"));
  EXPECT_EQ(start("warpsight-gui", {"--renderer", "chalk"}).status, 2);
  EXPECT_THAT(start("warpsight-gui", {"--from", "5"}).errors, HasSubstr("--from takes a time"));
}

}  // namespace
}  // namespace warpsight::test

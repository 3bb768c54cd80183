// Search, marks, tracks, the strip and export, each through the real window.

#include <QApplication>
#include <QClipboard>
#include <QDialog>
#include <QFile>
#include <QLabel>
#include <QLineEdit>
#include <QMenuBar>
#include <QMessageBox>
#include <QMimeData>
#include <QPushButton>
#include <QSettings>
#include <QSplitter>
#include <QTest>
#include <QTimer>
#include <QToolTip>
#include <QXmlStreamReader>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "app/gui/remembered_layout.h"
#include "tests/support/files.h"
#include "tests/support/gui/driver.h"
#include "tests/support/traces.h"
#include "views/common/theme.h"
#include "views/timeline/layout.h"

namespace warpsight::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using Texts = std::vector<std::string>;

// Three steps of 1 ms, which only the optimizer tells apart.
Trace training() {
  Trace trace;
  for (int step = 0; step < 3; ++step) {
    const int at = 1000 + step * 1000;
    const std::string number = R"({"Sequence number": )" + std::to_string(step) + "}";
    trace.on(100, 100).slice("user_annotation", "forward", at, 300);
    trace.slice("cpu_op", "aten::mm", at + 20, 200, number).kernel("gemm", at + 50, at + 350, 200);
    trace.slice("user_annotation", "Optimizer.step#SGD.step", at + 800, 200);
    trace.kernel("update", at + 810, at + 850, 100);
    trace.kernel("scale", at + 820, at + 960, 10).kernel("zero", at + 830, at + 980, 10);
    trace.on(100, 101).slice("cpu_op", "MmBackward0", at + 600, 150, number);
  }
  return trace.event(
      R"({"ph": "i", "s": "t", "name": "[memory]", "pid": 100, "tid": 100, "ts": 1500,)"
      R"( "args": {"Total Allocated": 2048, "Device Id": 0, "Device Type": 1}})");
}

class Tools : public testing::Test {
 protected:
  Tools() { app.open({app.file("training.json", training().json())}); }

  const TimelineState& state() { return app.timeline()->state(); }
  std::string selected() {
    return state().selected ? std::string(state().panes[0].scene->label(state().selected->event))
                            : "";
  }
  Texts rows() {
    Texts names;
    for (const std::size_t index : state().stack.shown)
      names.push_back(state().rows[index].name.toStdString());
    return names;
  }
  Texts drawn_texts() {
    Texts texts;
    for (const DisplayList::Layer& layer : lay_out(state()).layers) {
      for (const DisplayList::Text& text : layer.texts) texts.push_back(text.text.toStdString());
    }
    return texts;
  }
  QPoint in_row(const QString& name, double x = 40) {
    const Row& row = *std::ranges::find(state().rows, name, &Row::name);
    return QPointF(x, state().y_of(row) + 10).toPoint();
  }
  QPoint in_strip(double time) { return QPointF(state().strip_x_of(time), 25).toPoint(); }
  int x_of(double time) { return qRound(state().x_of(time)); }

  void point_at(QPoint point) {
    QTest::mouseMove(app.window.windowHandle(), app.timeline()->mapTo(&app.window, point));
  }
  void double_click(QPoint point) {
    QTest::mouseDClick(app.window.windowHandle(), Qt::LeftButton, {},
                       app.timeline()->mapTo(&app.window, point));
    app.settle();
  }
  std::string tooltip(QPoint point) {
    QHelpEvent help(QEvent::ToolTip, point, app.timeline()->mapToGlobal(point));
    QApplication::sendEvent(app.timeline(), &help);
    return QToolTip::text().toStdString();
  }
  // From a menu that is open, or else from the menu bar.
  void choose(const QString& title) {
    auto* open = qobject_cast<QMenu*>(QApplication::activePopupWidget());
    for (QAction* action : (open != nullptr ? open : static_cast<QWidget*>(app.window.menuBar()))
                               ->findChildren<QAction*>()) {
      if (!action->text().contains(title)) continue;
      action->trigger();
      if (open != nullptr) open->close();
      return app.settle();
    }
    FAIL() << "no such action: " << title.toStdString();
  }
  void right_click(QPoint point) {
    QContextMenuEvent event(QContextMenuEvent::Mouse, point, app.timeline()->mapToGlobal(point));
    QApplication::sendEvent(app.timeline(), &event);
  }
  void regain_focus() {
    app.window.activateWindow();
    ASSERT_TRUE(QTest::qWaitForWindowActive(&app.window, 60'000));
  }

  Driver app;
};

void answer_question(QMessageBox::StandardButton answer) {
  QTimer::singleShot(10, [answer] {
    auto* box = qobject_cast<QMessageBox*>(QApplication::activeModalWidget());
    box == nullptr ? answer_question(answer) : box->button(answer)->click();
  });
}

TEST_F(Tools, SearchCountsAndGoesRoundItsMatches) {
  app.key(Qt::Key_F, Qt::ControlModifier);
  app.type("gemm|backward");
  EXPECT_EQ(app.label("find_count"), "6 found");
  const QImage picture = app.timeline()->grab().toImage();
  EXPECT_EQ(picture.pixel(app.point_of("gemm") + QPoint(0, 7)), event_colour(Kind::Kernel, "gemm"));
  EXPECT_NE(picture.pixel(app.point_of("update") + QPoint(0, 7)),
            event_colour(Kind::Kernel, "update"));
  app.key(Qt::Key_Return);
  EXPECT_EQ(selected(), "gemm");
  app.key(Qt::Key_F3);
  EXPECT_EQ(selected(), "MmBackward0");
  EXPECT_EQ(app.label("find_count"), "2 of 6");
  app.key(Qt::Key_Return, Qt::ShiftModifier);
  app.press("‹");
  EXPECT_EQ(app.label("find_count"), "6 of 6");
  app.type("(");
  EXPECT_THAT(app.label("find_count"), HasSubstr("not a regular expression"));
  app.type("nothing)x");
  EXPECT_EQ(app.label("find_count"), "3 found");
  app.key(Qt::Key_Escape);
  EXPECT_EQ(state().matches, nullptr);
}

TEST_F(Tools, TheMenuOfAnEventFindsAndCopiesItsName) {
  right_click(app.point_of("Optimizer.step#SGD.step"));
  choose("Find all");
  EXPECT_EQ(app.label("find_count"), "1 of 3");
  right_click(app.point_of("gemm"));
  choose("Copy its full name");
  EXPECT_EQ(QApplication::clipboard()->text(), "gemm");
}

TEST_F(Tools, MarksAreEditedVisitedAndKeptBySave) {
  app.click(app.point_of("gemm"));
  app.key(Qt::Key_M);
  app.type("<b>slow");
  app.key(Qt::Key_Return);
  app.key(Qt::Key_Escape);
  point_at({x_of(2'000'000), 200});
  app.key(Qt::Key_M);
  app.key(Qt::Key_Escape);
  ASSERT_EQ(state().marks.size(), 2);
  EXPECT_NEAR(state().marks[1].mark.time.begin, 2'000'000, state().nanos_per_pixel());
  EXPECT_THAT(drawn_texts(), Contains("<b>slow"));
  app.key(Qt::Key_Delete);
  double_click(state().flags()[0].rect.center().toPoint());
  app.type("why?");
  app.key(Qt::Key_Return);
  EXPECT_TRUE(app.window.isWindowModified());

  const QString path = app.folder.filePath("marked.warpsight");
  answer_dialog(path);
  app.key(Qt::Key_S, Qt::ControlModifier);
  EXPECT_FALSE(app.window.isWindowModified());
  regain_focus();
  app.key(Qt::Key_W, Qt::ControlModifier);
  app.open({path});
  ASSERT_EQ(state().marks.size(), 1);
  EXPECT_EQ(state().marks[0].mark, (Mark{{350'000, 550'000}, "why?"}));
  app.key(Qt::Key_N);
  EXPECT_EQ(state().range, (Interval{350'000, 550'000}));
  EXPECT_LT(state().span, 300'000);
}

TEST_F(Tools, UnsavedMarksAreNotLostUnasked) {
  app.key(Qt::Key_M);
  answer_question(QMessageBox::Cancel);
  app.window.close();
  EXPECT_TRUE(app.window.isVisible());
  answer_question(QMessageBox::Cancel);
  choose("Close all runs");
  EXPECT_EQ(app.session().runs().size(), 1);
  answer_question(QMessageBox::Discard);
  choose("Close this run");
  EXPECT_TRUE(app.session().runs().empty());
}

TEST_F(Tools, TracksAreFilteredPinnedMovedAndCollapsed) {
  const Texts at_first = {"Host", "main thread", "main thread", "thread 101", "GPU 0",
                          "Busy", "Ranges",      "Stream 7",    "Memory"};
  ASSERT_EQ(rows(), at_first);
  app.drag(in_row("Memory"), in_row("Ranges"));
  app.drag(in_row("GPU 0"), in_row("Host"));
  EXPECT_THAT(rows(), ElementsAre("GPU 0", "Busy", "Memory", "Ranges", "Stream 7", "Host",
                                  "main thread", "main thread", "thread 101"));
  app.click(in_row("thread 101", TimelineState::kGutter - 10));
  app.click(app.point_of("gemm"));
  app.key(Qt::Key_P);
  app.key(Qt::Key_Up, Qt::ControlModifier | Qt::ShiftModifier);
  app.key(Qt::Key_T);
  app.type("gpu.*busy");
  EXPECT_THAT(rows(), ElementsAre("Stream 7", "thread 101", "GPU 0", "Busy"));
  app.type("[");
  EXPECT_THAT(app.label("track_filter_problem"), HasSubstr("not a regular expression"));
  app.key(Qt::Key_A, Qt::ControlModifier);
  app.key(Qt::Key_Backspace);
  app.key(Qt::Key_Return);
  EXPECT_EQ(rows().size(), at_first.size());

  const int open_height = app.timeline()->full_height();
  app.key(Qt::Key_C);
  EXPECT_EQ(app.timeline()->full_height(), open_height - 2 * Row::kLaneHeight);
  app.key(Qt::Key_E);
  EXPECT_EQ(app.timeline()->full_height(), open_height);
}

TEST_F(Tools, PinnedTracksStandStillWhileTheOthersScroll) {
  Trace trace;
  for (int thread = 1; thread < 90; ++thread)
    trace.on(100, thread).op("op" + std::to_string(thread), 10, 100);
  app.open({app.file("threads.json", trace.json())});
  right_click(app.point_of("op3"));
  choose("Pin this track");
  const QPoint pinned = app.point_of("op3");
  const QPoint other = app.point_of("op9");
  app.wheel({600, 200}, -2, {});
  EXPECT_EQ(app.point_of("op3"), pinned);
  EXPECT_EQ(app.point_of("op9").y(), other.y() - 6 * Row::kLaneHeight);
}

TEST_F(Tools, KernelsShowAtOnceInALowWindow) {
  Trace trace;
  trace.on(50, 50).op("loader", 10, 100);
  for (int i = 0; i < 21; ++i)
    trace.on(100, 100 + i % 3).op("op" + std::to_string(i), 10 + i, 200 - 2 * i);
  app.window.resize(1280, 720);
  app.open({app.file("deep.json", trace.kernel("gemm", 60, 70, 50).json())});
  EXPECT_LT(app.point_of("gemm").y(), app.timeline()->height());
  app.click(in_row("main thread"));
  EXPECT_THAT(drawn_texts(), Contains("op18"));
}

TEST_F(Tools, TheStripShowsFoundStepsAndZoomsAndPans) {
  EXPECT_THAT(drawn_texts(), Contains("3 inferred steps"));
  EXPECT_THAT(tooltip(in_strip(1'500'000)), HasSubstr("Step 2 · 1.00 ms"));
  app.drag(in_strip(600'000), in_strip(1'200'000));
  EXPECT_NEAR(state().begin, 600'000, 5000);
  EXPECT_NEAR(state().span, 600'000, 5000);
  app.drag(in_strip(700'000), in_strip(1'700'000));
  EXPECT_NEAR(state().begin, 1'600'000, 10'000);
  app.click(in_strip(500'000));
  EXPECT_NEAR(state().begin, 200'000, 10'000);
  double_click(in_strip(1'500'000));
  EXPECT_EQ(state().range, (Interval{1'000'000, 2'000'000}));
  app.key(Qt::Key_BracketRight, Qt::ControlModifier);
  EXPECT_EQ(state().range, (Interval{2'000'000, 3'000'000}));
}

TEST_F(Tools, ARangeIsMeasuredAndItsEndsMove) {
  app.click(app.point_of("update"));
  app.key(Qt::Key_R);
  EXPECT_THAT(drawn_texts(), Contains("100.0 µs"));
  app.drag({x_of(950'000), 200}, {x_of(2'000'000), 200});
  EXPECT_EQ(state().range->begin, 850'000);
  EXPECT_NEAR(state().range->end, 2'000'000, state().nanos_per_pixel());
}

TEST_F(Tools, KeysFollowArrowsAndCallsAndGoBack) {
  app.click(app.point_of("MmBackward0"));
  app.key(Qt::Key_BracketLeft);
  EXPECT_EQ(selected(), "aten::mm");
  app.key(Qt::Key_Down, Qt::AltModifier);
  app.key(Qt::Key_BracketRight);
  EXPECT_EQ(selected(), "gemm");
  app.key(Qt::Key_Left, Qt::AltModifier);
  app.key(Qt::Key_Left, Qt::AltModifier);
  EXPECT_EQ(selected(), "aten::mm");
  EXPECT_EQ(state().span, 3'000'000);
  app.key(Qt::Key_Right, Qt::AltModifier);
  EXPECT_EQ(selected(), "cudaLaunchKernel");
  app.key(Qt::Key_Up, Qt::AltModifier);
  EXPECT_EQ(selected(), "aten::mm");
}

TEST_F(Tools, TheKeyboardAloneSelectsAnEvent) {
  app.key(Qt::Key_Period);
  EXPECT_EQ(selected(), "forward");
}

TEST_F(Tools, EachRunKeepsItsViewAndItsRows) {
  app.click(in_row("thread 101", TimelineState::kGutter - 10));
  app.wheel({600, 200}, 3, Qt::ControlModifier);
  const std::pair view(state().begin, state().span);
  app.open({app.file("other.json", Trace().op("op", 10, 100).json())});
  EXPECT_EQ(state().span, 100'000);
  app.click_row("run_list", 0);
  EXPECT_EQ(std::pair(state().begin, state().span), view);
  EXPECT_EQ(rows()[0], "thread 101");
}

TEST_F(Tools, ClosingWaitsForASave) {
  app.documents.save_to(app.folder.filePath("late.warpsight"));
  app.window.close();
  EXPECT_TRUE(app.window.isVisible());
  app.settle();
  EXPECT_TRUE(QFile::exists(app.folder.filePath("late.warpsight")));
  EXPECT_FALSE(app.window.isVisible());
}

TEST_F(Tools, OpensAPartAndSaysSo) {
  const QStringList paths = {app.folder.filePath("training.json")};
  app.documents.open_files(paths, "timeline", {.step = 2});
  app.settle();
  EXPECT_THAT(app.label("status"), HasSubstr("training (inferred step 2) · 12 events"));
}

TEST_F(Tools, AGraphLaunchPointsAtEachOfItsKernelsAndAllShow) {
  Trace trace;
  trace.slice("cuda_runtime", "cudaGraphLaunch", 10, 50, R"({"correlation": 1})").on(0, 7);
  for (int i = 0; i < 8; ++i)
    trace.slice("kernel", "k" + std::to_string(i), 70 + i, 80, R"({"correlation": 1})");
  app.open({app.file("graph.json", trace.json())});
  app.click(app.point_of("cudaGraphLaunch"));
  EXPECT_EQ(state().arrows.size(), 8);
  for (int i = 0; i < 8; ++i) EXPECT_THAT(drawn_texts(), Contains("k" + std::to_string(i)));
}

TEST_F(Tools, TooltipsTellOfEventsProjectionsAndGraphs) {
  EXPECT_THAT(tooltip(app.point_of("gemm")), HasSubstr("Launched by aten::mm"));
  EXPECT_THAT(tooltip(in_row("Ranges", x_of(450'000))), HasSubstr("forward\n200.0 µs"));
  EXPECT_THAT(tooltip(in_row("Busy", x_of(450'000))), HasSubstr("Busy 100"));
  EXPECT_THAT(tooltip(in_row("Memory", x_of(900'000))), HasSubstr("2.00 KiB allocated"));
  EXPECT_THAT(tooltip(in_row("Memory", x_of(100'000))), HasSubstr("Unknown before"));
  app.click(in_row("Ranges", x_of(450'000)));
  EXPECT_EQ(selected(), "forward");
}

TEST_F(Tools, TheTrackpadPansAndPinches) {
  const QPointF point(700, 150);
  QNativeGestureEvent pinch(Qt::ZoomNativeGesture, QPointingDevice::primaryPointingDevice(), 2,
                            point, point, point, 0.5, {});
  QApplication::sendEvent(app.timeline(), &pinch);
  EXPECT_NEAR(state().span, 3'000'000 / std::exp(0.5), 1);
  const double begin = state().begin;
  QWheelEvent swipe(point, point, {}, {-30, 0}, Qt::NoButton, {}, Qt::ScrollUpdate, false);
  QApplication::sendEvent(app.timeline(), &swipe);
  EXPECT_NEAR(state().begin, begin + state().span * Viewport::kPanStep / 4, 1);
}

TEST_F(Tools, ExportsPngAndSvgWithNamesAsText) {
  const std::string name = "</text><b>&\x01 遅い";
  app.open({app.file("odd.json", Trace().op(name, 10, 100).json())});
  EXPECT_THAT(tooltip(app.point_of(name)), Not(HasSubstr("<b>")));
  const QSize size = state().size.toSize();
  const QPoint middle = app.point_of(name);
  for (const char* file : {"a.png", "a.svg", "a.jpeg"}) {
    answer_dialog(app.folder.filePath(file));
    choose("Export as PNG or SVG");
  }
  const QImage picture(app.folder.filePath("a.png"));
  EXPECT_EQ(picture.size(), size * 2);
  EXPECT_EQ(picture.pixel(middle * 2), event_colour(Kind::Op, name));
  QXmlStreamReader svg(
      QByteArray::fromStdString(read_file(app.folder.filePath("a.svg").toStdString())));
  Texts texts;
  while (!svg.atEnd()) {
    if (svg.readNext() == QXmlStreamReader::Characters)
      texts.push_back(svg.text().toString().toStdString());
  }
  EXPECT_FALSE(svg.hasError());
  EXPECT_THAT(texts, Contains("</text><b>&  遅い"));
  EXPECT_THAT(app.label("banner_message"), HasSubstr("a.jpeg: the name of a picture must end in"));
}

TEST_F(Tools, DroppedFilesOpenAndBecomeRecent) {
  QMimeData content;
  content.setUrls({QUrl::fromLocalFile(app.file("old.json", training().json())),
                   QUrl::fromLocalFile(app.file("new.json", training().json()))});
  QDragEnterEvent enter({50, 50}, Qt::CopyAction | Qt::MoveAction, &content, Qt::LeftButton, {});
  QDropEvent drop({50, 50}, Qt::CopyAction | Qt::MoveAction, &content, Qt::LeftButton, {});
  QApplication::sendEvent(&app.window, &enter);
  QApplication::sendEvent(&app.window, &drop);
  app.settle();
  EXPECT_EQ(drop.dropAction(), Qt::CopyAction);
  EXPECT_TRUE(state().stack.is_pair);

  Driver next;
  next.press("new.json");
  EXPECT_THAT(next.label("status"), HasSubstr("new · "));
}

TEST_F(Tools, TheLayoutAndTheThemeAreRemembered) {
  const int height = app.timeline()->height();
  QWidget* around = app.timeline();
  while (qobject_cast<QSplitter*>(around) == nullptr) around = around->parentWidget();
  const QPoint handle = app.timeline()->mapFromGlobal(
      qobject_cast<QSplitter*>(around)->handle(1)->mapToGlobal(QPoint(400, 2)));
  app.drag(handle, handle + QPoint(0, 90));
  ASSERT_NEAR(app.timeline()->height(), height + 90, 2);
  const int dragged = app.timeline()->height();
  choose("Light");
  EXPECT_EQ(app.timeline()->grab().toImage().pixel(700, height + 80), qRgb(255, 255, 255));
  EXPECT_EQ(QSettings().value("dark"), false);
  choose("Dark");
  app.window.close();

  Driver next;
  next.open({app.folder.filePath("training.json")});
  EXPECT_EQ(next.timeline()->height(), dragged);
  next.window.resize(1300, 700);
  EXPECT_TRUE(restore_geometry(next.window));
  EXPECT_EQ(next.window.size(), app.window.size());
  QSettings().clear();
}

TEST_F(Tools, TheKeysSheetFitsASmallScreenAndNoKeyIsTakenTwice) {
  app.key(Qt::Key_F1);
  EXPECT_THAT(app.all_labels(), HasSubstr("M\nMark the selection"));
  EXPECT_LE(app.visible<QDialog>()->width(), 1280);
  EXPECT_LE(app.visible<QDialog>()->height(), 680);
  QList<QKeySequence> taken;
  for (const QAction* action : app.window.menuBar()->findChildren<QAction*>()) {
    for (const QKeySequence& keys : action->shortcuts()) {
      EXPECT_TRUE(keys.isEmpty() || !taken.contains(keys)) << keys.toString().toStdString();
      taken.push_back(keys);
    }
  }
  EXPECT_FALSE(app.window.windowIcon().pixmap(32).isNull());
}

}  // namespace
}  // namespace warpsight::test

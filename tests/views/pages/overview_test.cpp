#include <QApplication>
#include <QClipboard>
#include <QComboBox>
#include <QTest>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/units.h"
#include "tests/support/gui/driver.h"
#include "tests/support/loops.h"
#include "tests/support/stories.h"
#include "views/common/drawing_view.h"
#include "views/common/theme.h"

namespace warpsight::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr auto kAutomatic = "";

void open_starved(Driver& app, const QString& page = kAutomatic) {
  app.open({app.file("starved.json", starved_of_data().json())}, page);
}

void open_job(Driver& app) {
  app.open({app.file("a.json", rank_trace(0, 400, 0).json()),
            app.file("b.json", rank_trace(1, 0, 90'000).op("set up", 89'500, 100).json())},
           kAutomatic);
}

std::string selected_name(Driver& app) {
  const TimelineState& state = app.timeline()->state();
  if (!state.selected) return "nothing";
  return std::string(
      state.panes[state.selected->pane].scene->timeline().name(state.selected->event));
}

TEST(OverviewPage, ComesFirstAndLeadsFromAFindingToItsEvent) {
  Driver app;
  open_starved(app);
  EXPECT_THAT(app.label("overview_headline"), HasSubstr("Bound by data loading"));
  EXPECT_THAT(app.column("steps"), ElementsAre("1", "2", "3"));
  EXPECT_THAT(app.column("parts"),
              ElementsAre("Idle: data loading", "Compute", "Idle: launching too slowly"));
  app.key(Qt::Key_C, Qt::ControlModifier | Qt::ShiftModifier);
  EXPECT_THAT(QApplication::clipboard()->text().toStdString(), HasSubstr("The GPU waits for data"));
  app.press("Show in timeline");
  EXPECT_EQ(selected_name(app), kLoader);
}

TEST(OverviewPage, LeadsFromGapsStepsAndKernelsToTheTimeline) {
  Driver app;
  open_starved(app);
  app.click_row("gaps", 2);
  EXPECT_EQ(app.timeline()->state().marked, (Interval{2'000'000, 2'620'000}));
  EXPECT_EQ(app.label("details_title"), "GPU idle for 620.0 µs");
  app.key(Qt::Key_0, Qt::ControlModifier);
  app.click_row("steps", 1);
  EXPECT_EQ(app.timeline()->state().marked, (Interval{1'000'000, 2'000'000}));
  app.press("Overview");
  app.click_row("top_kernels", 0);
  EXPECT_EQ(selected_name(app), "gemm");
}

TEST(OverviewPage, TakesStepsFromAChosenRange) {
  Driver app;
  open_starved(app);
  QTest::keyClick(app.visible<QComboBox>("step_range"), Qt::Key_Down);
  app.settle();
  EXPECT_THAT(app.column("steps", 2), testing::Each("600.0 µs"));
}

TEST(OverviewPage, AClickInAGapNamesTheHostWork) {
  Driver app;
  open_starved(app, "timeline");
  app.click({qRound(app.timeline()->state().x_of(1'300'000.0)), app.point_of("gemm").y()});
  EXPECT_THAT(app.all_labels(), HasSubstr("while the host loaded data"));
  EXPECT_EQ(selected_name(app), kLoader);
  app.key(Qt::Key_Escape);
  EXPECT_FALSE(app.timeline()->state().marked);
  app.click({qRound(app.timeline()->state().x_of(300'000.0)), app.point_of("gemm").y()});
  EXPECT_EQ(app.timeline()->state().marked, (Interval{0, 620'000}));
}

TEST(OverviewPage, AClickInAGapOfTheHostSaysWhatIsKnown) {
  Driver app;
  app.open({app.file("cpu.json", cpu_loop("", 1400).json())});
  app.click({qRound(app.timeline()->state().x_of(2'700'000.0)), app.point_of("aten::mm").y()});
  EXPECT_EQ(app.label("details_title"), "No op for 1.40 ms");
  EXPECT_THAT(app.all_labels(), HasSubstr("70.0 % of the time of step 1"));
  EXPECT_EQ(app.timeline()->state().marked, (Interval{2'000'000, 3'400'000}));
}

TEST(OverviewPage, TheOneSlowStepOfThousandsShowsInTheChartAndLeadsToIt) {
  Driver app;
  app.open({app.file("long.json", loop({.steps = 5000, .compiles_in = {2503}}).json())},
           kAutomatic);
  QWidget* steps = app.visible<QWidget>("step_chart");
  const QImage picture = steps->grab().toImage();
  int flag = 0;
  while (flag < picture.width() && picture.pixel(flag, 6) != theme().slower) ++flag;
  ASSERT_LT(flag, picture.width());
  QTest::mouseClick(steps, Qt::LeftButton, {}, {flag + 2, 6});
  app.settle();
  EXPECT_EQ(app.timeline()->state().marked, (Interval{2'503'000'000, 2'554'000'000}));
}

TEST(OverviewPage, TheKeysChooseAStepInTheChart) {
  Driver app;
  open_starved(app);
  QWidget* steps = app.visible<QWidget>("step_chart");
  steps->setFocus(Qt::TabFocusReason);
  for (const Qt::Key key : {Qt::Key_Left, Qt::Key_Right, Qt::Key_Return})
    QTest::keyClick(steps, key);
  app.settle();
  EXPECT_EQ(app.timeline()->state().marked, (Interval{1'000'000, 2'000'000}));
}

TEST(OverviewPage, TheTimelineOpensOnTheSteadySteps) {
  Driver app;
  app.open({app.file("warm.json", loop({.compiles_in = {0}}).json())});
  EXPECT_NEAR(app.timeline()->state().begin, 51'000'000, 200'000);
  EXPECT_NEAR(app.timeline()->state().span, 5'000'000, 200'000);
}

TEST(OverviewPage, PutsRanksOnOneClock) {
  Driver app;
  open_job(app);
  EXPECT_THAT(app.all_labels(), HasSubstr("rank 1 costs most"));
  app.click_row("collectives", 0);
  const TimelineState& state = app.timeline()->state();
  ASSERT_EQ(state.panes.size(), 2);
  EXPECT_EQ(state.selected->pane, 1);
  EXPECT_THAT(app.label("status"), testing::StartsWith("b"));
  const auto end_in = [&](std::size_t pane) {
    return state.rect_of({pane, state.panes[pane].waits[0].kernel})->right();
  };
  EXPECT_NEAR(end_in(0), end_in(1), 0.01);
  app.click(app.point_of("ncclDevKernel_AllReduce", 0));
  EXPECT_THAT(app.label("status"), testing::StartsWith("a"));
}

TEST(OverviewPage, ARanksDetailsGiveTheTimeOnTheRuler) {
  Driver app;
  open_job(app);
  app.press("Timeline");
  const TimelineState& state = app.timeline()->state();
  ASSERT_NE(state.panes[0].offset, state.panes[1].offset);
  for (const std::size_t pane : {0U, 1U}) {
    app.click(app.point_of("ncclDevKernel_AllReduce", pane));
    const Nanos on_ruler = std::llround(state.time_at(state.rect_of(*state.selected)->left()));
    EXPECT_THAT(app.all_labels(), HasSubstr("Start\n" + format_time(on_ruler, 1000)));
  }
}

TEST(OverviewPage, AJobFitsASmallScreen) {
  Driver app;
  app.window.resize(1280, 720);
  open_job(app);
  EXPECT_EQ(app.window.width(), 1280);
  EXPECT_GE(app.visible<TableView>("run_list")->width(), 250);
}

TEST(OverviewPage, ClosingARankEndsTheJob) {
  Driver app;
  open_job(app);
  app.press("Timeline");
  app.key(Qt::Key_W, Qt::ControlModifier);
  EXPECT_EQ(app.timeline()->state().panes.size(), 1);
  app.press("Overview");
  EXPECT_THAT(app.all_labels(), testing::Not(HasSubstr("costs most")));
}

TEST(OverviewPage, PlotsASweepAgainstAnyParameter) {
  Driver app;
  app.open({app.file("sweep.txt", printed_sweep())}, kAutomatic);
  EXPECT_THAT(app.all_labels(), HasSubstr("p50 stays near"));
  auto* dots = app.visible<DrawingView>("sweep_chart");
  const auto dot_of = [dots](std::size_t run, std::size_t series = 0) {
    std::vector<Drawing::Point> found;
    for (const Drawing::Box& box : dots->drawing().boxes) {
      if (box.id == run) found.push_back({box.x, box.y});
    }
    return found.at(series);
  };
  EXPECT_EQ(dot_of(0).y, dot_of(1).y);
  EXPECT_GT(dot_of(0, 1).y, dot_of(1, 1).y);
  app.visible<QComboBox>("sweep_axis")->setCurrentText("S");
  EXPECT_EQ(dot_of(0).x, dot_of(2).x);
  EXPECT_LT(dot_of(0).x, dot_of(1).x);

  auto* map = app.visible<DrawingView>("heat_map");
  const std::vector<Drawing::Label>& labels = map->drawing().labels;
  const auto name = std::ranges::find(labels, std::string("B2 S512"), &Drawing::Label::text);
  ASSERT_NE(name, labels.end());
  QTest::mouseClick(map, Qt::LeftButton, {}, QPointF(name->x + 5, name->middle).toPoint());
  app.settle();
  EXPECT_THAT(app.label("status"), HasSubstr("B2_S512"));
}

}  // namespace
}  // namespace warpsight::test

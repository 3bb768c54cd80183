#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/support/gui/table_driver.h"
#include "tests/support/traces.h"
#include "views/common/theme.h"

namespace warpsight::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Trace small_trace() {
  Trace trace;
  trace.op("aten::mm", 1000, 200).kernel("gemm", 1100, 1250, 400);
  trace.op("aten::add", 1300, 300).kernel("add_kernel", 1400, 1700, 100);
  return trace.op("aten::add", 1700, 300).kernel("add_kernel", 1750, 1850, 50);
}

class Explore : public testing::TestWithParam<Renderer> {
 protected:
  Explore() : app(GetParam()) { app.open({app.file("small.json", small_trace().json())}); }

  const TimelineState& state() { return app.timeline()->state(); }
  QRgb pixel(QPoint point) { return app.timeline()->grab().toImage().pixel(point); }

  TableDriver app;
};

INSTANTIATE_TEST_SUITE_P(Painters, Explore, testing::Values(Renderer::Raster, Renderer::OpenGl));

TEST_P(Explore, PaintsEventsWhereTheyAre) {
  EXPECT_EQ(pixel(app.point_of("gemm")), event_colour(Kind::Kernel, "gemm"));
  EXPECT_EQ(pixel({static_cast<int>(state().x_of(30'000)), app.point_of("gemm").y()}),
            theme().canvas);
}

TEST_P(Explore, PaintsLabelsOverTheirEvents) {
  const QRect box =
      state().rect_of({0, event_named(state().panes[0].scene->timeline(), "gemm")})->toRect();
  const QImage label =
      app.timeline()->grab(QRect(box.left() + 3, box.top() + 2, 50, box.height() - 4)).toImage();
  int dark = 0;
  for (int x = 0; x < label.width(); ++x) {
    for (int y = 0; y < label.height(); ++y) dark += qGray(label.pixel(x, y)) < 90 ? 1 : 0;
  }
  EXPECT_GT(dark, 15);
}

TEST_P(Explore, WheelZoomsAroundThePointer) {
  const QPoint point = app.point_of("gemm");
  const double time = state().time_at(point.x());
  app.wheel(point, 3, Qt::ControlModifier);
  EXPECT_NEAR(state().span, 1'000'000 / 1.4 / 1.4 / 1.4, 1);
  EXPECT_NEAR(state().time_at(point.x()), time, 1);
}

TEST_P(Explore, KeysZoomAndPanWithinTheRun) {
  app.key(Qt::Key_W);
  app.key(Qt::Key_W);
  EXPECT_LT(state().span, 600'000);
  for (int i = 0; i < 20; ++i) app.key(Qt::Key_D);
  EXPECT_DOUBLE_EQ(state().begin + state().span, 1'000'000);
  app.key(Qt::Key_A);
  EXPECT_LT(state().begin + state().span, 1'000'000);
  app.key(Qt::Key_0);
  EXPECT_EQ(state().span, 1'000'000);
}

TEST_P(Explore, ShiftDragPans) {
  app.wheel({600, 100}, 4, Qt::ControlModifier);
  const double grabbed = state().time_at(600);
  app.drag({600, 100}, {500, 100}, Qt::ShiftModifier);
  EXPECT_NEAR(state().time_at(500), grabbed, 1);
}

TEST_P(Explore, ClickOnAKernelShowsItsLaunchAndItsRow) {
  app.click(app.point_of("gemm"));
  EXPECT_EQ(app.label("details_title"), "gemm");
  EXPECT_THAT(app.all_labels(), HasSubstr("Wait after launch\n149.0 µs"));
  ASSERT_EQ(state().arrows.size(), 1);
  EXPECT_EQ(state().panes[0].scene->timeline().name(state().arrows[0].from), "cudaLaunchKernel");
  EXPECT_EQ(app.visible<TableView>("op_table")->currentIndex().data().toString(), "gemm");

  app.key(Qt::Key_Period);
  EXPECT_EQ(app.label("details_title"), "add_kernel");
  app.press("aten::add");
  EXPECT_EQ(app.label("details_title"), "aten::add");
  app.key(Qt::Key_F);
  EXPECT_NEAR(state().span, 500'000, 1);
  app.key(Qt::Key_Escape);
  EXPECT_FALSE(state().selected);
}

TEST_P(Explore, HeaderClickSortsByValue) {
  EXPECT_THAT(app.column("op_table"), ElementsAre("aten::mm", "aten::add"));
  app.click_header("op_table", "calls");
  EXPECT_THAT(app.column("op_table"), ElementsAre("aten::add", "aten::mm"));
  app.click_header("op_table", "calls");
  EXPECT_THAT(app.column("op_table"), ElementsAre("aten::mm", "aten::add"));
}

TEST_P(Explore, RowClickHighlightsItsEvents) {
  app.press_tab("Kernels");
  app.click_row("op_table", 1);
  EXPECT_EQ(state().panes[0].highlighted.positions.size(), 2);
  EXPECT_EQ(app.label("details_title"), "add_kernel");
  EXPECT_NE(pixel(app.point_of("gemm")), event_colour(Kind::Kernel, "gemm"));
}

TEST_P(Explore, FilterTakesLettersAndReportsABadExpression) {
  app.key(Qt::Key_F, Qt::ControlModifier | Qt::ShiftModifier);
  app.type("add");
  EXPECT_THAT(app.column("op_table"), ElementsAre("aten::add"));
  app.type("(");
  EXPECT_THAT(app.label("filter_problem"), HasSubstr("not a regular expression"));
  EXPECT_THAT(app.column("op_table"), ElementsAre("aten::add"));
}

TEST_P(Explore, DraggedRangeLimitsTheTable) {
  const int y = app.point_of("aten::mm").y();
  app.drag({static_cast<int>(state().x_of(680'000)), y},
           {static_cast<int>(state().x_of(990'000)), y});
  EXPECT_THAT(app.column("op_table"), ElementsAre("aten::add"));
  EXPECT_THAT(app.column("op_table", 1), ElementsAre("50.00 µs"));
  app.press("Range");
  EXPECT_EQ(app.column("op_table").size(), 2);
}

TEST_P(Explore, ClickOnAGroupFoldsIt) {
  const int open_height = app.timeline()->full_height();
  app.click({40, static_cast<int>(state().header_height()) + 10});
  EXPECT_LT(app.timeline()->full_height(), open_height);
}

}  // namespace
}  // namespace warpsight::test

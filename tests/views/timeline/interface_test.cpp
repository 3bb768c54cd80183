// What a user must see on the timeline and in the table under it, in a small window.

#include <set>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "analysis/names/kernel_classes.h"
#include "tests/support/gui/table_driver.h"
#include "tests/support/traces.h"
#include "views/common/theme.h"
#include "views/timeline/tooltip.h"

namespace warpsight::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// The host launches three kernels at once, and then goes on to other work while they run.
Trace host_ahead() {
  Trace trace;
  trace.op("aten::mm", 0, 50).kernel("sgemm", 10, 200, 300);
  trace.op("aten::conv2d", 50, 50).kernel("xmma_gemm", 60, 500, 200);
  trace.op("aten::sdpa", 100, 50).kernel("flash_fwd", 110, 700, 100);
  return trace.op("aten::add", 600, 50).kernel("add", 610, 900, 100);
}

Trace deep_stack() {
  Trace trace;
  for (int i = 0; i < 90; ++i) {
    const std::string file = i % 3 == 0 ? "model.py" : "torch/nn/modules/module.py";
    trace.slice("python_function", file + "(1): f" + std::to_string(i), i, 1000 - 2 * i);
  }
  return trace.op("aten::mm", 200, 100).kernel("gemm", 210, 400, 300);
}

class SmallWindow : public testing::Test {
 protected:
  void open(const Trace& trace) {
    app.window.resize(1280, 720);
    app.open({app.file("trace.json", trace.json())});
  }
  const TimelineState& state() { return app.timeline()->state(); }
  // From one time to another in microseconds, along the row of an event.
  void drag_along(std::string_view event, double from, double to) {
    const int y = app.point_of(event).y();
    app.drag({qRound(state().x_of(from * 1000)), y}, {qRound(state().x_of(to * 1000)), y});
  }
  bool can_be_clicked(std::string_view name) {
    const QPoint point = app.point_of(name);
    return point.y() < app.timeline()->height() &&
           state().pick_at(point) == Pick{0, event_named(state().panes[0].scene->timeline(), name)};
  }

  TableDriver app;
};

TEST_F(SmallWindow, AKernelHasTheHueOfItsClassOnTheTimelineAndInTheTable) {
  open(host_ahead());
  app.press_tab("Kernels");
  const QAbstractItemModel& table = *app.visible<TableView>("op_table")->model();
  const QImage picture = app.timeline()->grab().toImage();
  int row = 0;
  for (const auto& [name, of_class] :
       {std::pair("sgemm", kMatrixMultiply), std::pair("xmma_gemm", kConvolution)}) {
    const QModelIndex cell = table.index(row++, 0);
    EXPECT_EQ(picture.pixel(app.point_of(name) + QPoint(0, 7)), kernel_colour(of_class, name));
    EXPECT_EQ(cell.data(TableModel::SwatchRole).value<QColor>().rgb(),
              kernel_colour(of_class, name));
    EXPECT_THAT(tooltip_at(state(), app.point_of(name)).toStdString(), HasSubstr(of_class));
    EXPECT_THAT(cell.data(Qt::ToolTipRole).toString().toStdString(), HasSubstr(of_class));
  }
}

TEST_F(SmallWindow, ABarSharesNoLineOfPixelsWithItsDigits) {
  open(host_ahead());
  auto* table = app.visible<TableView>("op_table");
  const QImage cell =
      table->viewport()->grab(table->visualRect(table->model()->index(0, 1))).toImage();
  int lines_of_bar = 0;
  for (int y = 0; y < cell.height(); ++y) {
    std::set<QRgb> colours;
    for (int x = 0; x < cell.width(); ++x) colours.insert(cell.pixel(x, y));
    if (!colours.contains(theme().gpu)) continue;
    ++lines_of_bar;
    EXPECT_EQ(colours.size(), 2) << "the bar and the background, in line " << y;
  }
  EXPECT_GT(lines_of_bar, 0);
}

TEST_F(SmallWindow, ARangeOnTheGpuListsTheOpsThatLaunchedItsWork) {
  open(host_ahead());
  drag_along("sgemm", 550, 750);
  EXPECT_THAT(app.column("op_table"), ElementsAre("aten::conv2d", "aten::sdpa"));
  EXPECT_THAT(app.column("op_table", 1), ElementsAre("200.0 µs", "100.0 µs"));
  app.key(Qt::Key_Escape);
  drag_along("aten::mm", 550, 750);
  EXPECT_THAT(app.column("op_table"), ElementsAre("aten::add"));
  app.key(Qt::Key_Escape);
  drag_along("aten::mm", 300, 400);  // No op starts here, in the middle of one kernel.
  EXPECT_THAT(app.column("op_table"), ElementsAre("aten::mm"));
}

TEST_F(SmallWindow, ARangeOnTheGpuListsThePythonFramesAroundItsLaunches) {
  open(host_ahead()
           .slice("python_function", "a.py(1): project", 0, 45)
           .slice("python_function", "a.py(9): attend", 100, 45));
  drag_along("sgemm", 300, 400);
  app.press_tab("Python");
  EXPECT_THAT(app.column("op_table"), ElementsAre("a.py(1): project"));
}

TEST_F(SmallWindow, NoColumnIsCutByTheTablesEdge) {
  open(host_ahead());
  auto* table = app.visible<TableView>("op_table");
  for (int width = 500; width < 600; width += 13) {
    table->setFixedWidth(width);
    const int edge = table->viewport()->width();
    ASSERT_GE(table->columnAt(edge), 0) << "all columns fit in " << width;
    EXPECT_EQ(table->columnViewportPosition(table->columnAt(edge)), edge);
  }
}

TEST_F(SmallWindow, ASearchInADeepStackLeavesTheGpuInView) {
  open(deep_stack());
  app.key(Qt::Key_F, Qt::ControlModifier);
  app.type("f(30|62)$");
  for (const char* found : {"model.py(1): f30", "torch/nn/modules/module.py(1): f62"}) {
    app.key(Qt::Key_Return);
    EXPECT_TRUE(can_be_clicked(found));
    EXPECT_TRUE(can_be_clicked("gemm"));
  }
}

TEST_F(SmallWindow, LibraryFramesFoldUntilTheyAreAskedFor) {
  open(deep_stack());
  app.key(Qt::Key_E);
  const Row& frames = state().rows[2];
  EXPECT_EQ(frames.shown_lanes(), 30);
  app.click(app.point_of("model.py(1): f3"));
  EXPECT_EQ(app.label("details_title"), "model.py(1): f3");
  app.key(Qt::Key_L);
  EXPECT_EQ(frames.shown_lanes(), 90);
  app.key(Qt::Key_L);
  EXPECT_EQ(frames.shown_lanes(), 30);
}

TEST_F(SmallWindow, HostWorkLeadsToItsGpuWorkFromAnyThread) {
  Trace trace;
  trace.slice("python_function", "train.py(7): step", 0, 300);
  trace.slice("user_annotation", "backward", 100, 200).kernel("fill", 110, 2000, 100);
  trace.on(100, 101).op("autograd::engine::evaluate_function: MmBackward0", 150, 100);
  open(trace.kernel("gemm", 160, 2100, 400));
  for (const char* name : {"backward", "train.py(7): step"}) {
    app.key(Qt::Key_0);
    app.click(app.point_of(name));
    EXPECT_THAT(app.all_labels(), HasSubstr("LAUNCHES\n100.0 µs\n400.0 µs"));
    app.key(Qt::Key_G);
    EXPECT_EQ(state().marked, (Interval{2'000'000, 2'500'000}));
    EXPECT_GT(state().begin, 1'500'000);
  }
}

}  // namespace
}  // namespace warpsight::test

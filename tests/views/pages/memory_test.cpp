#include <QTest>

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/support/gui/table_driver.h"
#include "tests/support/traces.h"
#include "views/pages/memory/memory_view.h"

namespace warpsight::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// A product keeps 4 KiB to the end, and a relu has `bytes` for a while.
std::string trace_with_blocks(int bytes) {
  Trace trace;
  const auto mark = [&trace](int time, int size, int address) {
    trace.event(fmt::format(R"({{"ph":"i","name":"[memory]","pid":100,"tid":100,"ts":{},"args":)"
                            R"({{"Device Type":1,"Device Id":0,"Bytes":{},"Addr":{}}}}})",
                            time, size, address));
  };
  trace.op("aten::mm", 100, 200).op("aten::relu", 500, 200).op("aten::sum", 1000, 100);
  mark(110, 4096, 1);
  mark(510, bytes, 2);
  mark(800, -bytes, 2);
  return trace.json();
}

TEST(MemoryPage, ABandLeadsToItsRowAndItsOp) {
  TableDriver app;
  app.open({app.file("trace.json", trace_with_blocks(8192))}, "memory");
  EXPECT_THAT(app.label("memory_headline"), HasSubstr("on GPU 0 is 12.00 KiB"));
  app.press("Ops");
  EXPECT_THAT(app.column("memory_table"), ElementsAre("aten::relu", "aten::mm"));

  auto* view = app.visible<MemoryView>("memory_chart");
  const Plot plot = view->chart().plot;
  QTest::mouseClick(view, Qt::LeftButton, {}, QPointF(plot.right - 20, plot.bottom - 5).toPoint());
  app.settle();
  EXPECT_THAT(app.column("memory_table"), ElementsAre("aten::mm"));
  EXPECT_THAT(app.label("memory_block"), HasSubstr("allocated by aten::mm"));
  app.press("Back to the peak");
  EXPECT_THAT(app.label("memory_moment"), HasSubstr("12.00 KiB alive at the peak"));

  view->setFocus();
  QTest::keyClick(view, Qt::Key_W);
  EXPECT_EQ(view->chart().time.length(), 800'000);
  app.press("Blocks");
  app.filter("relu");
  EXPECT_THAT(app.column("memory_table", 1), ElementsAre("8.00 KiB"));
  app.click_row("memory_table", 0);
  app.press("Show in timeline");
  EXPECT_THAT(app.selected(), HasSubstr("aten::relu"));
}

TEST(MemoryPage, ASnapshotOpensOnItWithItsSegments) {
  // {"segments": [{"address": 64, "total_size": 9, "blocks": [{"size": 5, "state": "active"}]}]}
  const std::string snapshot =
      "\x80\x04}U\010segments]}(U\007addressK@U\012total_sizeK\011U\006blocks]}(U\004sizeK\005"
      "U\005stateU\006activeuauas.";
  TableDriver app;
  app.open({app.file("memory.pickle", snapshot)}, "");
  app.press("Segments");
  EXPECT_THAT(app.column("memory_table", 3), ElementsAre("4 B"));
  auto* map = app.visible<DrawingView>("memory_segments");
  QTest::mouseClick(map, Qt::LeftButton, {}, QPoint(5, 5));
  app.settle();
  EXPECT_THAT(app.label("memory_block"), HasSubstr("5 B"));
}

TEST(MemoryPage, SaysHowToRecordAllocations) {
  Driver app;
  app.open({app.file("trace.json", Trace().op("aten::mm", 1, 2).json())}, "memory");
  EXPECT_THAT(app.label("memory_headline"), HasSubstr("record --memory"));
}

TEST(MemoryPage, CompareHasThePeaks) {
  Driver app;
  app.open(
      {app.file("a.json", trace_with_blocks(8192)), app.file("b.json", trace_with_blocks(1024))},
      "compare");
  EXPECT_THAT(app.all_labels(), HasSubstr("12.00 KiB → 5.00 KiB"));
  app.press("Peak memory");
  EXPECT_THAT(app.column("change_table", 3), ElementsAre("−7.00 KiB"));
}

}  // namespace
}  // namespace warpsight::test

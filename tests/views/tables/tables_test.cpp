#include <QAbstractItemModelTester>
#include <QApplication>
#include <QClipboard>
#include <QLabel>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QTest>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "analysis/tables/call_tree.h"
#include "app/engine/sql.h"
#include "tests/support/files.h"
#include "tests/support/gui/table_driver.h"
#include "tests/support/kernel_story.h"
#include "views/common/drawing_view.h"
#include "views/common/qt_text.h"

namespace warpsight::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

std::string clipboard() {
  return QApplication::clipboard()->text().toStdString();
}

// The window on kernel_story(), with Qt's tester watching every model in it.
class Tables : public testing::Test, public TableDriver {
 protected:
  Tables() {
    for (const QTreeView* view : window.findChildren<QTreeView*>()) {
      new QAbstractItemModelTester(
          view->model(), QAbstractItemModelTester::FailureReportingMode::Fatal, view->model());
    }
  }
  void open_story(const QString& page = "timeline") {
    open({file("story.json", kernel_story().json())}, page);
  }
  QModelIndex cell(const QString& table, int row, int column = 0) {
    return visible<QTreeView>(table)->model()->index(row, column);
  }
};

TEST_F(Tables, EachTabHasItsOwnRowsAndColumns) {
  open_story();
  press_tab("Copies");
  EXPECT_THAT(column("op_table", 6), ElementsAre("10.00 GB/s"));
  press_tab("Ranges");
  EXPECT_THAT(column("op_table"), ElementsAre("ProfilerStep*"));
  press_tab("CUDA calls");
  EXPECT_THAT(column("op_table"), ElementsAre("cudaLaunchKernel"));
  press_tab("Kernels");
  EXPECT_THAT(column("op_table", 2), ElementsAre("440.0 µs", "80.00 µs"));
}

TEST_F(Tables, AGroupLeadsToItsOwnEvents) {
  open_story();
  choose("group_by", "By input shape");
  EXPECT_THAT(column("op_table", 1), Contains("[[10,20],[20,30]]"));
  press_tab("Kernels");
  click_row("op_table", 2);
  EXPECT_EQ(selected(), "gemm<Tile, float>@1320");
  key(Qt::Key_Escape);
  click(point_of("relu_elementwise"));
  EXPECT_EQ(visible<TableView>("op_table")->currentIndex().siblingAtColumn(1).data().toString(),
            "[[64]]");
  choose("group_by", "By kernel class");
  EXPECT_THAT(column("op_table"), ElementsAre("Matrix multiply", "Elementwise"));
}

TEST_F(Tables, AMissingGroupingSaysWhy) {
  open({file("bare.json", Trace().op("a", 1, 5).json())});
  choose("group_by", "By input shape");
  EXPECT_THAT(visible<TableView>("op_table")->table().headings()[0].title,
              HasSubstr("record_shapes"));
}

TEST_F(Tables, AnOpExpandsToItsKernels) {
  open_story();
  auto* view = visible<TableView>("op_table");
  double_click(view, cell("op_table", 1));
  const QModelIndex kernel = view->model()->index(0, 0, cell("op_table", 1));
  ASSERT_EQ(kernel.data().toString(), "relu_elementwise");
  QTest::mouseClick(view->viewport(), Qt::LeftButton, {}, view->visualRect(kernel).center());
  settle();
  EXPECT_EQ(selected(), "relu_elementwise@420");
  double_click(view, kernel);
  EXPECT_EQ(label("kernel_title"), "relu_elementwise");
}

TEST_F(Tables, AStepLimitsTheTableAndTheDrillDown) {
  open_story();
  choose("table_step", "Step 2");
  EXPECT_EQ(column("op_table", 1)[0], "230.0 µs");
  key(Qt::Key_3, Qt::ControlModifier);
  EXPECT_THAT(column("kernel_list", 1), ElementsAre("230.0 µs", "40.00 µs"));
  press("Step 2");
  EXPECT_THAT(column("kernel_list", 1), ElementsAre("440.0 µs", "80.00 µs"));
}

TEST_F(Tables, ColumnsAreChosenAndRemembered) {
  open_story();
  pick({"Columns", "Deviation CPU"});
  pick({"Columns", "Calls"});
  TableDriver later;
  later.open({folder.filePath("story.json")});
  EXPECT_THAT(later.headings("op_table"), Contains("deviation_ns"));
  EXPECT_THAT(later.headings("op_table"), Not(Contains("calls")));
  later.pick({"Columns", "The usual columns"});
  EXPECT_THAT(later.headings("op_table"), Contains("calls"));
}

TEST_F(Tables, WhatIsOnShowIsCopiedAndExported) {
  open_story();
  filter("relu");
  pick({"Copy as Markdown"});
  EXPECT_THAT(clipboard(), HasSubstr("| `aten::relu` | 80.00 µs |"));
  pick({"Copy as PyTorch's text"});
  EXPECT_EQ(import_one(clipboard()).summary.rows.at(0).gpu_self, 80'000);
  answer_dialog(folder.filePath("out"));
  pick({"Export as CSV…"});
  const std::string csv = read_file(folder.filePath("out.csv").toStdString());
  EXPECT_THAT(csv, HasSubstr("\naten::relu,80000,"));
  EXPECT_THAT(csv, Not(HasSubstr("aten::mm")));
}

TEST_F(Tables, ManyRowsAreSortedInTheBackgroundAndAllAreCopied) {
  Trace trace;
  for (int i = 1; i <= 10'050; ++i) trace.op("op" + std::to_string(i), i * 100'000LL, i);
  TableDriver app;  // Qt's tester would take long over so many rows.
  app.open({file("many.json", trace.json())});
  EXPECT_EQ(app.column("op_table").front(), "op10050");
  app.click_header("op_table", "cpu_self_ns");
  EXPECT_EQ(app.column("op_table").front(), "op1");
  EXPECT_THAT(app.visible<TableView>("op_table")
                  ->model()
                  ->headerData(0, Qt::Horizontal)
                  .toString()
                  .toStdString(),
              HasSubstr("first 10,000 of 10,050"));
  app.pick({"Copy as CSV"});
  EXPECT_EQ(std::ranges::count(clipboard(), '\n'), 10'051);
  app.filter("^op1005");
  EXPECT_THAT(app.column("op_table"), ElementsAre("op1005", "op10050"));
}

TEST_F(Tables, TheCallTreeTurnsOverAndChangesItsMeasure) {
  open_story();
  press_tab("Call tree");
  EXPECT_EQ(cell("call_tree", 0).data().toString(), "ProfilerStep*");
  EXPECT_EQ(cell("call_tree", 0, 1).data().toString(), "560.0 µs");
  filter("relu");
  EXPECT_EQ(cell("call_tree", 0, 1).data().toString(), "80.00 µs");
  filter("");
  choose("tree_direction", "Bottom-up");
  EXPECT_EQ(cell("call_tree", 0).data().toString(), "gemm<Tile, float>");
  choose("tree_measure", "CPU time");
  pick({"Copy as CSV"});
  EXPECT_THAT(clipboard(), HasSubstr("\n0,ProfilerStep*,1600000,"));
  press("Frames");
  EXPECT_EQ(cell("call_tree", 0).data().toString(), "model.py(7): forward");
}

TEST_F(Tables, ATableOfProtonHasACallTree) {
  open({file("p.hatchet", R"json([{"children":[{"children":[{"children":[],"frame":{"name":"add"},
"metrics":{"count":2,"time (ns)":30}}],"frame":{"name":"outer"},"metrics":{}}],
"frame":{"name":"ROOT"},"metrics":{}}])json")},
       "timeline");
  press_tab("Call tree");
  EXPECT_EQ(cell("call_tree", 0).data().toString(), "outer");
  visible<QTreeView>("call_tree")->setCurrentIndex(cell("call_tree", 0));
  settle();
  choose("tree_direction", "Bottom-up");
  EXPECT_EQ(cell("call_tree", 0).data().toString(), "add");
}

TEST_F(Tables, TheFlameGraphSelectsAndZooms) {
  open_story();
  press_tab("Call tree");
  auto* graph = visible<DrawingView>("flame_chart");
  constexpr CallTree::Index kRelu = 3;  // After the root, the step and aten::mm.
  EXPECT_NEAR(graph->rect_of(kRelu)->width(), graph->width() / 7.0, 2);
  double_click(graph, graph->rect_of(kRelu)->center().toPoint());
  EXPECT_EQ(visible<QTreeView>("call_tree")->currentIndex().data().toString(), "aten::relu");
  EXPECT_EQ(selected(), "aten::relu@400");
  EXPECT_NEAR(graph->rect_of(kRelu)->width(), graph->width(), 2);
  QTest::mouseClick(graph, Qt::LeftButton, {}, {20, 5});
  EXPECT_LT(graph->rect_of(kRelu)->width(), graph->width() / 2);
}

TEST_F(Tables, TheDetailsOfALaunchLeadToItsDrillDown) {
  open_story();
  press_tab("Kernels");
  click_row("op_table", 0);
  EXPECT_THAT(all_labels(), HasSubstr("25.0 % theoretical"));
  press("Next");
  press("Copy ncu command");
  EXPECT_THAT(clipboard(), HasSubstr("--launch-skip 1 "));
  auto* chart = visible<DrawingView>("histogram");
  QTest::mouseClick(chart, Qt::LeftButton, {}, chart->rect_of(31)->center().toPoint());
  settle();
  EXPECT_EQ(selected(), "gemm<Tile, float>@30");
  press("Open drill-down");
  EXPECT_EQ(label("kernel_title"), "gemm<Tile, float>");
}

TEST_F(Tables, TheDrillDownSplitsByShapeAndCaller) {
  open_story("kernels");
  EXPECT_THAT(column("kernel_shapes"), ElementsAre("400 × 1 × 1", "1 × 1 × 1"));
  EXPECT_THAT(all_labels(), HasSubstr("10.00 TFLOP/s"));
  EXPECT_THAT(all_labels(), HasSubstr("forward\nmodel.py:7\n"));
  press("full name");
  EXPECT_EQ(code("kernel_full_name"), kGemm);
  click_row("kernel_shapes", 1);
  EXPECT_THAT(all_labels(), HasSubstr("blocks for only 1 of 100 SMs"));
  press("Copy ncu command");
  EXPECT_THAT(clipboard(), HasSubstr("--launch-skip 1 "));
  press("Show a typical launch of this shape");
  EXPECT_EQ(selected(), "gemm<Tile, float>@320");
  key(Qt::Key_3, Qt::ControlModifier);
  click_row("kernel_list", 1);
  press("Show a typical launch from here");
  EXPECT_EQ(selected(), "relu_elementwise@420");
}

TEST_F(Tables, BothChartsLeadToLaunches) {
  open_story("kernels");
  press("List all launches");
  EXPECT_EQ(column("kernel_launches").size(), 4);
  auto* histogram = visible<DrawingView>("histogram");
  QTest::mouseClick(histogram, Qt::LeftButton, {}, histogram->rect_of(0)->center().toPoint());
  settle();
  EXPECT_THAT(column("kernel_launches", 1), ElementsAre("10.00 µs"));
  click_row("kernel_launches", 0);
  EXPECT_EQ(selected(), "gemm<Tile, float>@320");
  key(Qt::Key_3, Qt::ControlModifier);
  auto* trend = visible<DrawingView>("trend");
  QTest::mouseClick(trend, Qt::LeftButton, {}, {trend->width() * 6 / 10, 5});
  settle();
  EXPECT_EQ(selected(), "gemm<Tile, float>@1030");
}

TEST_F(Tables, MetricsAreAddedFromAFile) {
  open_story("kernels");
  answer_dialog(folder.filePath("story.json"));
  press("Add metrics");
  EXPECT_THAT(label("banner_message"), HasSubstr("story.json: it holds no metrics"));
  answer_dialog(file("ncu.txt", kGemmMetrics));
  press("Add metrics");
  EXPECT_THAT(column("kernel_metrics"), Contains("Achieved Occupancy"));
}

TEST_F(Tables, TheDrillDownSaysWhatTheSourceLacks) {
  open({qt(source_path("tests/fixtures/tables.txt").string())}, "kernels");
  EXPECT_THAT(all_labels(), HasSubstr("totals and not each launch"));
  filter("(");
  EXPECT_THAT(label("filter_problem"), HasSubstr("not a regular expression"));
  open({file("cpu.json", Trace().op("a", 1, 5).json())}, "kernels");
  EXPECT_THAT(all_labels(), HasSubstr("holds no kernels"));
}

TEST_F(Tables, OddNamesStayTextAndWidenNothing) {
  const std::string name = "<img src=x>&שלום漢字" + std::string(10'000, 'W');
  open({file("odd.json", Trace().op(name, 0, 100).kernel(name, 5, 10, 5).json())}, "kernels");
  press("full name");
  EXPECT_EQ(code("kernel_full_name"), name);
  key(Qt::Key_4, Qt::ControlModifier);
  query("select name, name as \"<b>" + QString(5000, 'x') + "\" from events");
  key(Qt::Key_1, Qt::ControlModifier);
  press_tab("Call tree");
  EXPECT_LE(window.minimumSizeHint().width(), 1280);
  for (const QLabel* each : window.findChildren<QLabel*>())
    EXPECT_TRUE(!each->text().contains("<img") || each->textFormat() == Qt::PlainText);
}

TEST_F(Tables, EverySqlExampleRuns) {
  open_story("sql");
  for (const SqlExample& example : sql_examples()) {
    choose("sql_examples", qt(example.title));
    EXPECT_THAT(label("sql_status"), testing::ContainsRegex("^[0-9]+ rows? in ")) << example.title;
  }
}

TEST_F(Tables, SqlHasTheViewsOfTheAnalysis) {
  open_story("sql");
  query("select name from op_table where name = 'aten::relu'");
  EXPECT_THAT(label("sql_status"), HasSubstr("1 row in "));
}

TEST_F(Tables, TheFirstQuerySuitsTheRunAndNeverReplacesTheUsersOwn) {
  open({file("host.json", Trace().op("a", 1, 5).json())}, "sql");
  EXPECT_THAT(code("sql_editor"), HasSubstr("FROM host_events"));
  open_story("sql");
  EXPECT_THAT(code("sql_editor"), HasSubstr("FROM kernels"));
  visible<QPlainTextEdit>("sql_editor")->setPlainText("select 1");
  open({file("other.json", Trace().op("b", 1, 5).json())}, "sql");
  EXPECT_EQ(code("sql_editor"), "select 1");
}

TEST_F(Tables, SqlRowsLeadToTheTimelineOfTheirRun) {
  open({file("first.json", Trace().op("a", 1, 5).json())});
  open_story("sql");
  click_row("run_list", 0);
  const auto follow = [&](const QString& sql, int column) {
    key(Qt::Key_4, Qt::ControlModifier);
    query(sql);
    double_click(visible<TableView>("sql_result"), cell("sql_result", 0, column));
  };
  follow("select id, op_id from copies", 0);
  EXPECT_EQ(selected(), "Memcpy HtoD@520");
  follow("select id, op_id from copies", 1);
  EXPECT_EQ(selected(), "aten::copy_@500");
  follow("select 'relu_elementwise' as name", 0);
  EXPECT_THAT(selected(), testing::StartsWith("relu_elementwise@"));
  follow("select 1500000 as offset_ns, 1000 as duration_ns", 0);
  EXPECT_NEAR(timeline()->state().begin, 1'500'000, 2000);
  follow("select id from tracks", 0);
  EXPECT_THAT(label("sql_status"), HasSubstr("a row needs"));
}

TEST_F(Tables, ABadQueryShowsItsErrorInPlace) {
  open_story("sql");
  auto* editor = visible<QPlainTextEdit>("sql_editor");
  editor->setPlainText("select 'é', nmae from ");
  editor->moveCursor(QTextCursor::End);
  double_click(visible<TableView>("sql_schema"), cell("sql_schema", 0));
  key(Qt::Key_Return, Qt::ControlModifier);
  EXPECT_EQ(code("sql_editor"), "select 'é', nmae from runs");
  EXPECT_THAT(label("sql_status"), HasSubstr("no such column: nmae"));
  for (const auto& mistake : editor->extraSelections())
    EXPECT_EQ(mistake.cursor.selectedText(), "nmae");
  query("delete from event");
  EXPECT_THAT(label("sql_status"), HasSubstr("only queries that read"));
}

TEST_F(Tables, AnEndlessQueryIsCancelled) {
  open_story("sql");
  visible<QPlainTextEdit>("sql_editor")
      ->setPlainText(
          "with recursive n(i) as (select 1 union all select i + 1 from n) select max(i) from n");
  QTest::keyClick(window.windowHandle(), Qt::Key_Return, Qt::ControlModifier);
  ASSERT_TRUE(QTest::qWaitFor([&] { return window.is_busy(); }));
  QTest::qWait(150);
  press("Cancel");
  EXPECT_EQ(label("sql_status"), "Cancelled.");
  query("select count(*) from kernels");
  EXPECT_THAT(column("sql_result"), ElementsAre("6"));
}

}  // namespace
}  // namespace warpsight::test

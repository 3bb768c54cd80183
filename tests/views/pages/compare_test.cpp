#include <QImage>
#include <QTest>

#include <gmock/gmock.h>

#include "tests/support/files.h"
#include "tests/support/gui/driver.h"
#include "tests/support/programs.h"
#include "views/common/drawing_view.h"

namespace warpsight::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

class Compare : public testing::Test, public Driver {
 protected:
  QString program(const QString& name, const char* kernel, std::int64_t duration) {
    const LaunchList step = {
        {"aten::mm", kernel, duration}, {"aten::relu", "clamp"}, {"aten::mm", kernel, duration}};
    return file(name, trace_of({step, step, step}).json());
  }
  void open_pair() {
    open({program("old.json", "gemm_128", 900), program("new.json", "gemm_64", 400)}, "compare");
  }
  std::vector<std::string> texts_of(const QString& chart) {
    std::vector<std::string> texts;
    for (const Drawing::Label& each :
         dynamic_cast<DrawingView&>(*visible<QWidget>(chart)).drawing().labels)
      texts.push_back(each.text);
    return texts;
  }
  void add_run(const QString& side, const QString& path) {
    answer_dialog(path);
    use_menu("Add runs to " + side);
  }
  void save_report(const QString& path) {
    answer_dialog(path);
    press("Save report");
  }
};

TEST_F(Compare, ARowNarrowsTheRibbonsAndShowsItsCalls) {
  open_pair();
  EXPECT_EQ(timeline()->state().ribbons.size(), 3);
  EXPECT_THAT(texts_of("waterfall"), Contains("−1.00 ms"));
  press("By kernel");
  EXPECT_THAT(column("change_table"), ElementsAre("gemm_128 → gemm_64", "clamp"));
  click_row("change_table", 0);
  EXPECT_EQ(timeline()->state().ribbons.size(), 2);
  EXPECT_THAT(texts_of("histograms"), Contains("After: 6 calls, median 400.0 µs"));
  key(Qt::Key_Escape);
  EXPECT_EQ(timeline()->state().ribbons.size(), 3);
}

TEST_F(Compare, AddedRunsGiveAnInterval) {
  open_pair();
  add_run("before", program("old2.json", "gemm_128", 910));
  add_run("before", program("old3.json", "gemm_128", 890));
  add_run("after", program("new2.json", "gemm_64", 410));
  add_run("after", program("new3.json", "gemm_64", 390));
  EXPECT_THAT(label("evidence"), HasSubstr("3 runs against 3"));
  EXPECT_EQ(session().runs().size(), 6);
  add_run("after", file("blank.json", ""));
  EXPECT_THAT(label("banner_message"), HasSubstr("blank.json: it is empty"));
  EXPECT_EQ(label("verdict"), "▼ Faster:");
}

TEST_F(Compare, AReportNeverReplacesAnInputAndItsErrorOutlastsAChangeOfPage) {
  const std::string trace = Trace().op("a", 1, 5).json();
  const QString before = file("before.json", trace);
  open({before, file("after.json", trace)}, "compare");
  save_report(before);
  press("Compare");
  EXPECT_THAT(label("banner_message"), HasSubstr("it is an input"));
  EXPECT_EQ(read_file(before.toStdString()), trace);
}

TEST_F(Compare, LetsGoOfARunThatIsClosed) {
  const std::string trace = Trace().op("a", 1, 5).json();
  open({file("a.json", trace)});
  open({file("b.json", trace), file("c.json", trace)}, "compare");
  const std::weak_ptr<const warpsight::Run> closed = session().runs()[1];
  for (const char* page : {"Overview", "Timeline", "Kernels", "SQL", "Compare"}) press(page);
  key(Qt::Key_W, Qt::ControlModifier);
  EXPECT_TRUE(QTest::qWaitFor([&] { return closed.expired(); }, 60'000));
  press("Compare");
  EXPECT_THAT(window.windowTitle().toStdString(), HasSubstr("a → c"));
}

TEST_F(Compare, BothTimelinesFitASmallScreen) {
  window.resize(1280, 720);
  Trace deep;
  for (int depth = 0; depth < 12; ++depth)
    deep.op("aten::level" + std::to_string(depth), depth, 1000 - 2 * depth);
  const std::string trace = deep.kernel("gemm", 50, 100, 500).json();
  open({file("a.json", trace), file("b.json", trace)}, "compare");
  const TimelineState& state = timeline()->state();
  EXPECT_EQ(state.rows.back().name.toStdString(), "After");
  EXPECT_LE(state.header_height() + state.stack.height, timeline()->height());
}

TEST_F(Compare, KeepsBothSidesNamesInViewBesideSeveralStreams) {
  window.resize(1280, 720);
  const QString samples = QString::fromStdString(source_path("resources/samples").string());
  open({samples + "/simulated-before.json.gz", samples + "/simulated-after.json.gz"}, "compare");
  const TimelineState& state = timeline()->state();
  EXPECT_LE(state.header_height() + state.stack.height, timeline()->height());
}

TEST_F(Compare, SaysALossOnce) {
  const std::string whole = trace_of({{{"aten::mm", "gemm"}}}).json();
  open({file("whole.json", whole), file("cut.json", whole.substr(0, whole.size() - 20))},
       "compare");
  EXPECT_EQ(QString::fromStdString(all_labels()).count("cut off"), 1) << all_labels();
}

TEST_F(Compare, SavesAPicture) {
  open_pair();
  save_report(folder.filePath("report.png"));
  const QImage picture(folder.filePath("report.png"));
  ASSERT_EQ(picture.width(), 1920);
  int verdict_pixels = 0;
  for (int x = 0; x < picture.width(); ++x)
    verdict_pixels += picture.pixel(x, 68) == 0xff0a72a8 ? 1 : 0;
  EXPECT_GT(verdict_pixels, 50);
}

}  // namespace
}  // namespace warpsight::test

#include <QDir>
#include <QFile>
#include <QLabel>
#include <QLineEdit>
#include <QSettings>
#include <QTest>

#include <gmock/gmock.h>

#include "analysis/compare/comparison.h"
#include "analysis/compare/recorded_side.h"
#include "tests/support/gui/driver.h"
#include "views/common/drawing_view.h"

namespace warpsight::test {
namespace {

class BeforeAndAfter : public testing::Test {
 protected:
  void SetUp() override {
    if (!QFile::exists(loop)) GTEST_SKIP() << "this build cannot record";
    QSettings().remove("ab");
    driver.press("Record");
    driver.press("Before and after");
    fill("folder", driver.folder.path());
    fill("before", "'" + loop + "' b 12 1000");
  }

  void fill(const QString& key, const QString& text) {
    driver.visible<QLineEdit>("ab_" + key)->setText(text);
  }
  std::string details() { return driver.visible<QLabel>("ab_details")->text().toStdString(); }

  const QString loop = QCoreApplication::applicationDirPath() + "/collector/rig/looping";
  Driver driver;
};

TEST_F(BeforeAndAfter, ShowsThePairsAndLandsOnTheComparison) {
  fill("after", "'" + loop + "' a 12 10000");
  fill("min_change", "7,5");
  const DrawingView* chart = driver.visible<DrawingView>("ab_chart");
  driver.press("Start comparing");
  const std::vector<RunPtr>& runs = driver.session().runs();
  const auto comparison = driver.session().comparison(runs_recorded_as(runs, kBeforeSide),
                                                      runs_recorded_as(runs, kAfterSide), {});
  EXPECT_EQ(comparison->verdict, Verdict::Slower);
  EXPECT_EQ(comparison->min_change, 0.075);
  EXPECT_THAT(driver.window.windowTitle().toStdString(), testing::HasSubstr(" → "));
  EXPECT_THAT(chart->drawing().labels,
              testing::Contains(testing::Field(&Drawing::Label::text, "Pair 3")));
}

TEST_F(BeforeAndAfter, AddsPairsToItsLastComparison) {
  fill("after", "'" + loop + "' a 12 1000");
  fill("runs", "1");
  driver.press("Start comparing");
  driver.press("Record");
  driver.press("Add more pairs");
  EXPECT_EQ(runs_recorded_as(driver.session().runs(), kAfterSide).size(), 2);
  EXPECT_EQ(QDir(driver.folder.path()).entryList({"*.warpsight"}).size(), 1);
}

TEST_F(BeforeAndAfter, SaysWhatIsWrongWithAFieldOrASide) {
  fill("after", "echo broken; exit 4");
  fill("runs", "many");
  driver.press("Start comparing");
  EXPECT_THAT(details(), testing::HasSubstr("'many' is not a number"));
  fill("runs", "2");
  driver.press("Start comparing");
  EXPECT_THAT(details(), testing::HasSubstr("it exited with 4, having printed:\nbroken"));
}

}  // namespace
}  // namespace warpsight::test

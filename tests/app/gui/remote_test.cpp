// The window with a real sshd, and with digests.

#include <QComboBox>
#include <QDialog>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QProcess>
#include <QSettings>
#include <QTest>
#include <QTreeWidget>

#include <gmock/gmock.h>

#include "tests/support/files.h"
#include "tests/support/gui/driver.h"
#include "views/common/drawing_view.h"
#include "views/common/qt_text.h"

namespace warpsight::test {
namespace {

using testing::HasSubstr;

class OnAHost : public testing::Test {
 protected:
  void SetUp() override {
    for (const char* key : {"record", "hosts", "host_path"}) QSettings().remove(key);
    sshd.start("python3",
               {qt(source_path("tests/program/sshd.py").string()), server.path(), program});
    ASSERT_TRUE(sshd.waitForReadyRead(120'000)) << sshd.readAllStandardError().toStdString();
    qputenv("PATH", sshd.readLine().trimmed() + ':' + path);
    qputenv("XDG_CACHE_HOME", server.filePath("cache").toUtf8());
  }
  void TearDown() override {
    qputenv("PATH", path);
    cache.isEmpty() ? qunsetenv("XDG_CACHE_HOME") : qputenv("XDG_CACHE_HOME", cache);
    QSettings().remove("record");
    sshd.closeWriteChannel();
    sshd.waitForFinished();
  }

  bool has_opened(std::size_t runs) {
    return QTest::qWaitFor([&] { return driver.session().runs().size() == runs; }, 120'000);
  }
  void click_twice(QTreeWidget* tree, const QString& name) {
    const auto found = [&] { return tree->findItems(name, Qt::MatchExactly); };
    ASSERT_TRUE(QTest::qWaitFor([&] { return !found().isEmpty(); }, 120'000));
    const QPoint point = tree->visualItemRect(found()[0]).center();
    QTest::mouseClick(tree->viewport(), Qt::LeftButton, {}, point);
    QTest::mouseDClick(tree->viewport(), Qt::LeftButton, {}, point);
  }

  const QString program = QCoreApplication::applicationDirPath() + "/../bin/warpsight";
  const QString job = qt(source_path("resources/samples/recorded-job").string());
  const QByteArray path = qgetenv("PATH");
  const QByteArray cache = qgetenv("XDG_CACHE_HOME");
  QTemporaryDir server;
  QProcess sshd;
  Driver driver;
};

TEST_F(OnAHost, TheDialogListsFoldersAndOpensAStep) {
  QFile::link(job, server.filePath("home/traces"));
  driver.press("Open on a host…");
  driver.visible<QComboBox>("host")->setEditText("-v");
  QTest::keyClick(driver.visible<QLineEdit>("host_path"), Qt::Key_Return);
  EXPECT_TRUE(QTest::qWaitFor(
      [&] { return driver.label("host_state").starts_with("'-v' is not a host"); }));

  driver.visible<QComboBox>("host")->setEditText("gpu1");
  driver.visible<QLineEdit>("host_step")->setText("3");
  QTest::keyClick(driver.visible<QLineEdit>("host_path"), Qt::Key_Return);
  auto* entries = driver.visible<QTreeWidget>("host_entries");
  click_twice(entries, "traces/");
  click_twice(entries, "rank1.json.gz");
  ASSERT_TRUE(has_opened(1));
  EXPECT_THAT(driver.session().runs()[0]->label, testing::MatchesRegex("rank1 .*step 3."));
  EXPECT_EQ(Documents::recent_files()[0],
            "gpu1:" + QFileInfo(job).canonicalFilePath() + "/rank1.json.gz");
}

TEST_F(OnAHost, AClickInTheHeatMapOfDigestsOpensThatRanksTrace) {
  ASSERT_EQ(QProcess::execute(program, {"digest", job, "-o", server.filePath("home/job.json")}), 0);
  driver.open({"gpu1:job.json"}, "overview");
  EXPECT_THAT(driver.all_labels(), HasSubstr("Of 3 ranks, rank 2 costs most"));
  auto* map = driver.visible<DrawingView>("heat_map");
  QTest::mouseClick(map, Qt::LeftButton, {}, {map->width() / 2, map->height() - 8});
  ASSERT_TRUE(has_opened(4));
  driver.settle();
  EXPECT_EQ(driver.workspace.current()->source, "gpu1:" + job.toStdString() + "/rank2.json.gz");
  EXPECT_NE(driver.timeline(), nullptr);
}

TEST(Digests, ShowOnEveryPageAlsoBesideATrace) {
  const QString program = QCoreApplication::applicationDirPath() + "/../bin/warpsight";
  const QString samples = qt(source_path("resources/samples/").string());
  for (const auto& [digested, beside] :
       {std::pair("recorded-job/rank1.json.gz", "recorded-job/rank0.json.gz"),
        std::pair("recorded-gpu.json.gz", "recorded-heat.json.gz")}) {
    Driver driver;
    const QString digest = driver.folder.filePath("digest.json");
    ASSERT_EQ(QProcess::execute(program, {"digest", samples + digested, "-o", digest}), 0);
    driver.open({digest, samples + beside}, "timeline");
    for (const RunPtr& run : driver.session().runs()) {
      driver.workspace.choose(run);
      for (const char* page : {"overview", "timeline", "path", "layers", "kernels", "roofline",
                               "memory", "compare", "sql"}) {
        emit driver.workspace.page_wanted(page);
        driver.settle();
      }
    }
    driver.workspace.choose(driver.session().runs()[0]);
    emit driver.workspace.page_wanted("overview");
    driver.settle();
    driver.press("Open its trace");
    EXPECT_EQ(qt(driver.workspace.current()->source), samples + digested);
  }
}

TEST_F(OnAHost, TheRecordPageRunsAndStopsAProgramThere) {
  const QString target = QCoreApplication::applicationDirPath() + "/collector/rig/target";
  if (!QFile::exists(target)) GTEST_SKIP() << "this build cannot record";
  driver.press("Record");
  driver.visible<QComboBox>("record_host")->setEditText("gpu1");
  driver.visible<QLineEdit>("record_program")->setText("sh -c");
  driver.visible<QLineEdit>("record_arguments")
      ->setText("'" + target + " range far-away; echo \"at home in $PWD\"; exec sleep 600'");
  QTest::keyClick(driver.visible<QLineEdit>("record_program"), Qt::Key_Return);
  auto* output = driver.visible<QPlainTextEdit>("record_output");
  ASSERT_TRUE(QTest::qWaitFor(
      [&] { return output->toPlainText().contains("at home in " + server.filePath("home")); },
      120'000));
  driver.use_menu("Stop the program");
  ASSERT_TRUE(has_opened(1));
  EXPECT_EQ(driver.session().analysed(driver.session().runs()[0], {})->table.rows.at(0).name,
            "far-away");
  EXPECT_EQ(QDir(server.filePath("home")).entryList({"*.warpsight"}).size(), 1);
}

}  // namespace
}  // namespace warpsight::test

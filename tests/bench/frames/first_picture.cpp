#include "tests/bench/frames/first_picture.h"

#include <QCoreApplication>
#include <QElapsedTimer>
#include <QProcess>
#include <algorithm>
#include <cstdio>
#include <vector>

#include "base/error.h"

namespace warpsight::bench {
namespace {

constexpr int kPatience = 600'000;  // In milliseconds.

double milliseconds(const QElapsedTimer& timer) {
  return static_cast<double>(timer.nsecsElapsed()) / 1e6;
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

QString program(const char* name) {
  return QCoreApplication::applicationDirPath() + "/" + name;
}

double time_table(const QString& input) {
  QProcess process;
  process.setStandardOutputFile(QProcess::nullDevice());
  QElapsedTimer timer;
  timer.start();
  process.start(program("warpsight"), {"table", input});
  if (!process.waitForFinished(kPatience) || process.exitCode() != 0)
    throw Error("warpsight table failed: " + process.readAllStandardError().toStdString());
  return milliseconds(timer);
}

// From the start of the process to the progress bar, and to the timeline.
std::pair<double, double> time_window(const QString& input) {
  QProcess process;
  QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
  environment.insert("QT_LOGGING_RULES", "warpsight.milestone.debug=true");
  process.setProcessEnvironment(environment);
  process.setReadChannel(QProcess::StandardError);
  QElapsedTimer timer;
  timer.start();
  process.start(program("warpsight-gui"),
                {"--view", "timeline", "--renderer", "raster", "--size", "1920x1080", input});
  QByteArray said;
  double progress = 0;
  while (!said.contains("milestone: timeline")) {
    if (!process.waitForReadyRead(kPatience))
      throw Error("warpsight-gui drew no timeline: " + said.toStdString());
    said += process.readAll();
    if (progress == 0 && said.contains("milestone: ")) progress = milliseconds(timer);
  }
  const double picture = milliseconds(timer);
  process.kill();
  process.waitForFinished();
  return {progress, picture};
}

}  // namespace

bool time_first_picture(const QString& input, int rounds) {
  time_table(input);  // Fills the page cache.
  std::vector<double> table;
  std::vector<double> progress;
  std::vector<double> picture;
  std::vector<double> ratio;
  for (int round = 0; round < rounds; ++round) {
    table.push_back(time_table(input));
    const auto [to_progress, to_picture] = time_window(input);
    progress.push_back(to_progress);
    picture.push_back(to_picture);
    ratio.push_back(to_picture / table.back());
  }
  const bool is_met = median(progress) <= 100 && median(ratio) <= 1.2;
  std::printf("| %s | %.0f ms | %.0f ms | %.0f ms | %.2f× | %s |\n",
              qPrintable(input.section('/', -1)), median(table), median(progress), median(picture),
              median(ratio), is_met ? "met" : "MISSED");
  return is_met;
}

}  // namespace warpsight::bench

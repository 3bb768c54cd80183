// Times the timeline's frames, or with --first-picture, the start of the application.
// Exits with 1 if a target is missed.

#include <QApplication>
#include <QCommandLineParser>
#include <QLineEdit>
#include <QMouseEvent>
#include <QScrollBar>
#include <QTemporaryDir>
#include <QThread>
#include <QWindow>
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <ctime>

#include "analysis/ranks/job.h"
#include "app/engine/open.h"
#include "base/units.h"
#include "tests/bench/frames/first_picture.h"
#include "tests/bench/frames/memory_frames.h"
#include "tests/bench/frames/shapes.h"
#include "views/common/background_task.h"
#include "views/common/theme.h"
#include "views/timeline/find_box.h"
#include "views/timeline/timeline_view.h"

namespace warpsight::bench {
namespace {

constexpr double kFrameBudget = 16;
constexpr double kStallBudget = 50;

// Plays a user on a timeline that fills a screen of 1920×1080.
class Player : public QObject {
 public:
  Player(const std::vector<RunPtr>& runs, clockid_t clock) : clock_(clock) {
    scenes_.reserve(runs.size());
    for (const RunPtr& run : runs) {
      if (run->timeline) scenes_.push_back(std::make_shared<const Scene>(run));
    }
    if (scenes_.empty()) throw Error("it has no timeline");
    const std::optional<Job> job = align_ranks(runs).job;
    if (!job) scenes_.resize(1);
    find_box_.serve(&view_);
    view_.resize(1920, 1080);
    view_.show();
    job ? view_.show_job(scenes_, *job) : view_.show_run(scenes_[0]);
    for (int tries = 0; tries < 6000 && !view_.windowHandle()->isExposed(); ++tries) {
      QThread::msleep(10);
      QApplication::processEvents();
    }
    QApplication::processEvents();
    for (QWidget* child : view_.findChildren<QWidget*>()) {
      if (child->height() == view_.height() && child->x() == 0) child->installEventFilter(this);
    }
  }

  bool eventFilter(QObject* /*canvas*/, QEvent* event) override {
    was_painted_ |= event->type() == QEvent::Paint;
    return false;
  }

  // First as it opens, then with every track expanded, then with a search's highlights.
  void play() {
    tour(0.3);
    stall([this] { view_.rows().open_all(true); });
    tour(0.6);
    for (const char* pattern : {"e", "kernel", "."}) search(pattern);
    tour(0.45);
  }

  bool report(const QString& input) {
    std::ranges::sort(frames_);
    const auto percentile = [this](std::size_t share) {
      return frames_[(frames_.size() - 1) * share / 100];
    };
    std::size_t events = 0;
    std::size_t bytes = 0;
    for (const ScenePtr& scene : scenes_) {
      events += scene->timeline().size();
      bytes += scene->index_bytes();
    }
    const bool is_met = percentile(95) <= kFrameBudget && longest_stall_ <= kStallBudget;
    std::printf("| %s | %s | %.1f | %zu | %.1f ms | %.1f ms | %.1f ms | %.1f ms | %.1f ms | %s |\n",
                qPrintable(input.section('/', -1)),
                format_count(static_cast<std::int64_t>(events)).c_str(),
                static_cast<double>(bytes) / static_cast<double>(std::max<std::size_t>(events, 1)),
                frames_.size(), percentile(50), percentile(95), percentile(99), percentile(100),
                longest_stall_, is_met ? "met" : "MISSED");
    return is_met;
  }

 private:
  // In milliseconds, with the painting that the action causes.
  double time(const std::function<void()>& act) const {
    const auto now = [this] {
      timespec moment{};
      clock_gettime(clock_, &moment);
      return static_cast<double>(moment.tv_sec) * 1e3 + static_cast<double>(moment.tv_nsec) / 1e6;
    };
    const double began = now();
    act();
    QApplication::processEvents();
    return now() - began;
  }

  void frame(const std::function<void()>& act) {
    frames_.push_back(time([&] {
      act();
      view_.update();
    }));
    if (!std::exchange(was_painted_, false))
      throw Error("the display did not let a frame be painted");
  }

  void stall(const std::function<void()>& act) {
    longest_stall_ = std::max(longest_stall_, time(act));
  }

  // Zooms from the whole run to 20 µs at a share of its width, with pans and scrolls on the way.
  void tour(double share) {
    constexpr int kZooms = 60;
    auto* bar = view_.findChild<QScrollBar*>();
    const QPointF point(TimelineState::kGutter + share * view_.state().tracks_area().width(), 150);
    QMouseEvent move(QEvent::MouseMove, point, point, Qt::NoButton, Qt::NoButton, Qt::NoModifier);
    QApplication::sendEvent(&view_, &move);
    view_.viewport().fit_all();
    const double factor = std::pow(std::max(2.0, view_.state().span / 20'000), 1.0 / kZooms);
    for (int zoom = 0; zoom < kZooms; ++zoom) {
      for (int i = 0; zoom % 6 == 3 && i < 8; ++i)
        frame([this] { view_.viewport().pan(Viewport::kPanStep); });
      for (int i = 9; zoom % 15 == 0 && bar->maximum() > 0 && i >= 0; --i)
        frame([&] { bar->setValue(bar->maximum() / 9 * i); });
      frame([&] { view_.viewport().zoom(factor); });
    }
  }

  void search(const char* pattern) {
    stall([&] { find_box_.findChild<QLineEdit*>()->setText(pattern); });
    while (find_box_.findChild<BackgroundTask*>()->is_running()) {
      QThread::msleep(1);
      stall([] {});
    }
    for (const int direction : {1, 1, -1, -1, -1}) stall([&] { find_box_.step(direction); });
  }

  clockid_t clock_;
  bool was_painted_ = false;
  std::vector<ScenePtr> scenes_;
  FindBox find_box_;
  TimelineView view_{Renderer::Raster};
  std::vector<double> frames_;
  double longest_stall_ = 0;
};

bool time_frames(const QString& input, clockid_t clock) {
  if (input.startsWith("allocations="))
    return time_memory_frames(std::max(1LL, input.section('=', 1).toLongLong()), clock);
  Progress progress;
  std::vector<RunPtr> runs = simulate(input.toStdString());
  if (runs.empty()) runs = open_inputs({input.toStdString()}, progress).runs;
  Player player(runs, clock);
  player.play();
  return player.report(input);
}

int run() {
  QCommandLineParser parser;
  parser.addHelpOption();
  parser.addPositionalArgument(
      "INPUT",
      "A trace, a folder of ranks, or a simulated run: events=N, ranks=N, tracks=N, depth=N, "
      "overlap=N or allocations=N. With none, one of each.",
      "[INPUT...]");
  parser.addOptions({{"first-picture", "Time the start of warpsight-gui against warpsight table."},
                     {"rounds", "For --first-picture.", "N", "5"},
                     {"cpu-time", "Count the GUI thread's CPU time, on a machine that is busy."}});
  parser.process(QApplication::arguments());
  QStringList inputs = parser.positionalArguments();
  const bool is_first_picture = parser.isSet("first-picture");
  if (inputs.isEmpty() && is_first_picture) throw Error("--first-picture needs a file");
  if (inputs.isEmpty())
    inputs = {"events=1000000", "ranks=64",        "tracks=100000",
              "depth=10000",    "overlap=1000000", "allocations=5000000"};
  std::puts(
      is_first_picture
          ? kFirstPictureHeading
          : "| input | events | index bytes an event | frames | median | 95 % | 99 % | worst | "
            "longest stall | 16 ms and 50 ms |\n|---|---:|---:|---:|---:|---:|---:|---:|---:|---|");
  bool are_met = true;
  for (const QString& input : inputs) {
    are_met &= is_first_picture
                   ? time_first_picture(input, std::max(1, parser.value("rounds").toInt()))
                   : time_frames(input, parser.isSet("cpu-time") ? CLOCK_THREAD_CPUTIME_ID
                                                                 : CLOCK_MONOTONIC);
    std::fflush(stdout);
  }
  return are_met ? 0 : 1;
}

}  // namespace
}  // namespace warpsight::bench

int main(int argc, char** argv) {
  const QTemporaryDir settings;
  qputenv("XDG_CONFIG_HOME", settings.path().toLocal8Bit());
  if (qEnvironmentVariableIsEmpty("DISPLAY")) qputenv("QT_QPA_PLATFORM", "offscreen");
  // The offscreen platform remarks on every window.
  qInstallMessageHandler([](QtMsgType, const QMessageLogContext&, const QString& message) {
    if (!message.contains("propagateSizeHints") && !message.startsWith("QStandardPaths"))
      std::fprintf(stderr, "%s\n", qPrintable(message));
  });
  const QApplication application(argc, argv);
  warpsight::apply_theme(true);
  try {
    return warpsight::bench::run();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "frame_bench: %s\n", error.what());
    return 2;
  }
}

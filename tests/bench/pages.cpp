// Times the frames of every page of the real window at 1920×1080, and prints a row for each.
// Usage: page_bench INPUT [INPUT], or page_bench --browse FILE.warpsight

#include <QAbstractScrollArea>
#include <QApplication>
#include <QElapsedTimer>
#include <QScrollBar>
#include <QTest>
#include <algorithm>
#include <cmath>

#include <fmt/core.h>
#include <sys/resource.h>

#include "app/gui/pages/registry.h"
#include "tests/support/gui/driver.h"
#include "views/common/theme.h"

namespace warpsight::test {
namespace {

// Does to the page on show what a user can do many times a second.
class PageTour {
 public:
  explicit PageTour(Driver& app) : app_(app) {}

  void scroll_and_point() {
    constexpr int kMoves = 30;
    for (QAbstractScrollArea* area : app_.window.findChildren<QAbstractScrollArea*>()) {
      QScrollBar* bar = area->verticalScrollBar();
      for (int i = kMoves; area->isVisible() && bar->maximum() > 0 && i >= 0; --i)
        frame(area, [&] { bar->setValue(bar->maximum() / kMoves * i); });
    }
    for (int i = 1; i < kMoves; ++i) {
      const QPoint point(app_.window.width() * i / kMoves, app_.window.height() * i / kMoves);
      frame(app_.window.childAt(point),
            [&] { QTest::mouseMove(app_.window.windowHandle(), point); });
    }
  }

  // From the whole run down to 20 µs, at so many places of it.
  void zoom(int places) {
    constexpr int kZooms = 30;
    for (TimelineView* view : app_.window.findChildren<TimelineView*>()) {
      if (!view->isVisible() || view->state().panes.empty()) continue;
      const auto whole = static_cast<double>(view->state().extent().length());
      for (int place = 0; place < places; ++place) {
        for (int zoom = 0; zoom <= kZooms; ++zoom) {
          const double span = whole * std::pow(20'000 / whole, 1.0 * zoom / kZooms);
          const double begin = (whole - span) * (place + 0.5) / places;
          frame(view, [&] { view->viewport().show_time(begin, span); });
        }
      }
    }
  }

  bool report(const char* page) {
    std::ranges::sort(frames_);
    const double usual_worst = frames_[(frames_.size() - 1) * 95 / 100];
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    fmt::print("| {} | {} | {:.1f} ms | {:.1f} ms | {:.0f} MB |\n", page, frames_.size(),
               usual_worst, frames_.back(), static_cast<double>(usage.ru_maxrss) * 1024 / 1e6);
    return usual_worst <= 16;
  }

 private:
  void frame(QWidget* widget, const std::function<void()>& act) {
    QElapsedTimer timer;
    timer.start();
    act();
    widget->update();
    QApplication::processEvents();
    frames_.push_back(static_cast<double>(timer.nsecsElapsed()) / 1e6);
    app_.settle();
  }

  Driver& app_;
  std::vector<double> frames_;
};

bool tour_pages(QStringList inputs) {
  const bool browses = inputs.removeAll("--browse") > 0;
  Driver app;
  app.window.resize(1920, 1080);
  app.open(inputs, browses ? "browse" : "overview");
  fmt::print("| page | frames | 95 % | worst | peak memory so far |\n|---|---:|---:|---:|---:|\n");
  bool are_met = true;
  for (const PageKind& page : page_kinds()) {
    if (page.needs == PageNeeds::NoRuns || browses != (page.needs == PageNeeds::APreview) ||
        (page.needs == PageNeeds::TwoRuns && inputs.size() < 2))
      continue;
    emit app.workspace.page_wanted(page.name);
    app.settle();
    PageTour tour(app);
    tour.scroll_and_point();
    tour.zoom(browses ? 20 : 3);
    are_met &= tour.report(page.name);
  }
  return are_met;
}

}  // namespace
}  // namespace warpsight::test

int main(int argc, char** argv) {
  const QTemporaryDir folder;
  qputenv("XDG_CONFIG_HOME", folder.path().toLocal8Bit());
  const QApplication application(argc, argv);
  QApplication::setOrganizationName("warpsight-tests");
  warpsight::apply_theme(true);
  return warpsight::test::tour_pages(QApplication::arguments().mid(1)) ? 0 : 1;
}

// How long the what-if slider takes from a move to the new picture, on ten simulated steps of
// 50,000 events each. Usage: slider_bench

#include <QApplication>
#include <QElapsedTimer>
#include <QLabel>
#include <QSlider>
#include <algorithm>

#include <fmt/core.h>

#include "tests/support/gui/driver.h"
#include "tests/support/simulator.h"

int main(int argc, char** argv) {
  using namespace warpsight::test;
  const QTemporaryDir folder;
  qputenv("XDG_CONFIG_HOME", folder.path().toLocal8Bit());
  const QApplication application(argc, argv);
  QApplication::setOrganizationName("warpsight-tests");

  Program program{.last_step = 9};
  for (int i = 0; i < 16'667; ++i)
    program.step.insert(program.step.end(), {{Action::Host, 5}, {Action::Kernel, 100}});
  program.step.push_back({Action::Sync});
  Trace trace = record(program);
  // A model has some hundred kernels, and the simulator names each launch.
  for (std::string& event : trace.events) {
    const std::size_t name = event.find(R"("k)", event.find("name") + 4);
    if (name != std::string::npos && event.find('"', name + 1) > name + 5) event.erase(name + 2, 2);
  }
  Driver app;
  app.open({app.file("steps.json", trace.json())}, "overview");
  app.workspace.ask_what_if({app.workspace.current(), {.speed_ups = {{"^k", 1}}}, "kernels"});
  app.settle();

  auto* slider = app.visible<QSlider>("speed");
  const auto* headline = app.visible<QLabel>("prediction_headline");
  std::vector<double> times;
  for (int move = 0; move < 12; ++move) {
    const QString before = headline->text();
    QElapsedTimer timer;
    timer.start();
    slider->setValue(slider->value() + 1);
    while (headline->text() == before) QApplication::processEvents(QEventLoop::WaitForMoreEvents);
    app.window.repaint();
    times.push_back(static_cast<double>(timer.nsecsElapsed()) / 1e6);
  }
  std::ranges::sort(times);
  fmt::print(
      "{} events in the step. A move takes {:.0f} ms, and at most {:.0f}; the target is 100 ms.\n",
      app.timeline()->state().panes[0].scene->timeline().size(), times[times.size() / 2],
      times.back());
  return times.back() <= 100 ? 0 : 1;
}

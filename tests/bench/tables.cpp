// How long the tables take to work out, and how long they block the window.
// Usage: table_bench [--no-window] [TRACE|names|gpus|deep|overlap]...

#include <QApplication>
#include <QElapsedTimer>
#include <QTimer>
#include <ctime>
#include <fstream>
#include <iostream>

#include <fmt/core.h>

#include "app/engine/open.h"
#include "tests/support/gui/table_driver.h"
#include "views/common/qt_text.h"
#include "views/common/theme.h"
#include "views/tables/op_table_panel.h"

#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace warpsight::test {
namespace {

double milliseconds(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return static_cast<double>(now.tv_sec) * 1e3 + static_cast<double>(now.tv_nsec) / 1e6;
}

double status_bytes(const std::string& key) {
  std::ifstream status("/proc/self/status");
  double kib = 0;
  for (std::string word; status >> word;) {
    if (word == key) status >> kib;
  }
  return kib * 1024;
}

// A million events, half of them launches and half their kernels, in a shape that is hard for
// tables. False if there is no such shape.
bool write_shape(const std::string& shape, const std::string& path) {
  if (shape != "names" && shape != "gpus" && shape != "deep" && shape != "overlap") return false;
  std::ofstream out(path);
  const auto event = [&](const char* category, const std::string& name, long pid, long start,
                         long length, long id) {
    out << fmt::format(
        R"({{"ph":"X","cat":"{}","name":"{}","pid":{},"tid":7,"ts":{},"dur":{},"args":{{"correlation":{}}}}},)"
        "\n",
        category, name, pid, start, length, id);
  };
  out << "[\n";
  for (long i = 1; i <= 500'000; ++i) {
    const long start = i * 10;
    const std::string number = std::to_string(shape == "names" ? i : i % 10);
    const long length = shape == "overlap" ? 10'000'000 : 1 + i % 7;
    if (shape == "deep" && i % 2 == 0) {
      event("cpu_op", "op" + number, 999'999, start - 1, (20'000 - i % 20'000) * 10 - 1, 0);
    } else {
      event(shape == "names" ? "cpu_op" : "cuda_runtime", "call" + number, 999'999, start, length,
            i);
    }
    event("kernel", "kernel" + number, shape == "gpus" ? i % 100'000 : 0, start + 5, length, i);
  }
  out << R"({"ph":"X","name":"end","pid":999999,"tid":8,"ts":1,"dur":1}])";
  return true;
}

void measure_analysis(const std::string& path) {
  Progress progress;
  const double opening = milliseconds(CLOCK_MONOTONIC);
  const RunPtr run = open_inputs({path}, progress).runs[0];
  const double load = milliseconds(CLOCK_MONOTONIC) - opening;
  const auto events = static_cast<double>(run->timeline->size());
#ifdef __GLIBC__
  malloc_trim(0);
#endif
  std::ofstream("/proc/self/clear_refs") << 5;  // Resets the peak.
  const double resident = status_bytes("VmRSS:");
  double peak = 0;
  double wall = 1e30;
  double cpu = 1e30;
  for (int round = 0; round < 3; ++round) {
    const double started = milliseconds(CLOCK_MONOTONIC);
    const double cpu_started = milliseconds(CLOCK_PROCESS_CPUTIME_ID);
    const OpTable table = op_table(*run);
    totals_of(*run, table);
    wall = std::min(wall, milliseconds(CLOCK_MONOTONIC) - started);
    cpu = std::min(cpu, milliseconds(CLOCK_PROCESS_CPUTIME_ID) - cpu_started);
    if (round == 0) peak = status_bytes("VmHWM:") - resident;
  }
  fmt::print(
      "  {:.0f} events; table and totals {:.0f} ms ({:.0f} ms of CPU), {:.2f} of loading; {:.1f} "
      "bytes an event\n",
      events, wall, cpu, wall / load, peak / events);
}

// The most CPU time that the window's thread spends between two turns of its event loop. Unlike
// wall time, other programs on the machine do not add to it.
double longest_block(const std::function<void()>& action) {
  double last = milliseconds(CLOCK_THREAD_CPUTIME_ID);
  double longest = 0;
  const auto tick = [&] {
    const double now = milliseconds(CLOCK_THREAD_CPUTIME_ID);
    longest = std::max(longest, now - std::exchange(last, now));
  };
  QTimer timer;
  QObject::connect(&timer, &QTimer::timeout, tick);
  timer.start(0);
  action();
  tick();
  return longest;
}

double measure_window(const std::string& path) {
  TableDriver app;
  app.open({qt(path)});
  const Nanos wall = app.session().runs()[0]->timeline->wall;
  auto* table = app.visible<OpTablePanel>();
  const std::vector<std::pair<const char*, std::function<void()>>> actions = {
      {"tab", [&] { app.press_tab("All"); }},
      {"sort by name", [&] { app.click_header("op_table", "short_name"); }},
      {"sort by calls", [&] { app.click_header("op_table", "calls"); }},
      {"filter", [&] { app.filter("l"); }},
      {"range",
       [&] {
         table->set_range(Interval{wall / 10, wall}), app.settle();
       }},
      {"group", [&] { app.choose("group_by", "By stream"); }},
      {"whole run", [&] { table->set_range({}), app.choose("group_by", "By name"); }},
      {"kernels tab", [&] { app.press_tab("Kernels"); }},
      {"choose a row", [&] { app.click_row("op_table", 0); }},
      {"call tree", [&] { app.press_tab("Call tree"); }},
      {"bottom-up", [&] { app.choose("tree_direction", "Bottom-up"); }},
      {"drill-down", [&] { app.key(Qt::Key_3, Qt::ControlModifier); }},
      {"next kernel", [&] { app.click_row("kernel_list", 1); }},
      {"list launches", [&] { app.press("List all launches"); }},
      {"SQL page", [&] { app.key(Qt::Key_4, Qt::ControlModifier); }},
      {"query", [&] { app.query("select id, name, duration_ns from events"); }},
      {"sort the result", [&] { app.click_header("sql_result", "name"); }}};
  double worst = 0;
  for (const auto& [name, action] : actions) {
    const double started = milliseconds(CLOCK_MONOTONIC);
    const double block = longest_block(action);
    fmt::print("  {:<16} blocks {:5.1f} ms, done in {:5.0f} ms\n", name, block,
               milliseconds(CLOCK_MONOTONIC) - started);
    worst = std::max(worst, block);
  }
  return worst;
}

}  // namespace
}  // namespace warpsight::test

int main(int argc, char** argv) {
  using namespace warpsight::test;
  const QTemporaryDir folder;
  qputenv("XDG_CONFIG_HOME", folder.path().toLocal8Bit());
  const QApplication application(argc, argv);
  QApplication::setOrganizationName("warpsight-tests");
  warpsight::apply_theme(true);
  std::vector<std::string> inputs(argv + 1, argv + argc);
  const bool with_window = std::erase(inputs, "--no-window") == 0;
  if (inputs.empty()) inputs = {"names", "gpus", "deep", "overlap"};
  double worst = 0;
  for (const std::string& input : inputs) {
    std::cout << input << '\n' << std::flush;
    std::string path = folder.filePath("shape.json").toStdString();
    if (!write_shape(input, path)) path = input;
    measure_analysis(path);
    if (with_window) worst = std::max(worst, measure_window(path));
  }
  if (with_window) fmt::print("The longest block is {:.0f} ms; the target is 50 ms.\n", worst);
}

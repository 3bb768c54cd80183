#include <QApplication>
#include <QCommandLineParser>
#include <QScreen>
#include <QSettings>
#include <QTimer>
#include <algorithm>
#include <cstdio>

#include "app/engine/output_kind.h"
#include "app/engine/rule_files.h"
#include "app/gui/main_window.h"
#include "app/gui/pages/registry.h"
#include "app/gui/remembered_layout.h"
#include "base/text.h"
#include "base/units.h"
#include "report/tables/grid_text.h"
#include "views/common/file_dialogs.h"
#include "views/common/theme.h"

namespace warpsight {
namespace {

constexpr int kBadInput = 2;

int fail(const QString& message) {
  std::fprintf(stderr, "warpsight-gui: %s\n", printable(message.toStdString()).c_str());
  return kBadInput;
}

// The pages that --view can name.
QMap<QString, QString> page_names() {
  QMap<QString, QString> names;
  for (const PageKind& kind : page_kinds()) {
    if (kind.needs != PageNeeds::NoRuns) names[kind.name] = kind.name;
  }
  return names;
}

void describe_options(QCommandLineParser& parser) {
  parser.setApplicationDescription("Shows and compares CUDA and PyTorch profiles.");
  parser.addPositionalArgument("INPUT",
                               "Traces, profiler tables, .warpsight files, folders of them, "
                               "HOST:PATH, or - for standard input.",
                               "[INPUT...]");
  parser.addOptions({
      {{"h", "help"}, "Print this help."},
      {"version", "Print the version."},
      {"compare", "Compare the two inputs, or the two runs of one."},
      {"view", "The first page: " + page_names().keys().join(", ") + ".", "VIEW"},
      {"what-if", "Begin with a prediction for this target, as the command what-if names it.",
       "TARGET"},
      {"renderer", "The timeline's painter: auto, opengl or raster.", "RENDERER", "auto"},
      {"screenshot", "Save a picture of the window once it is loaded, and exit.", "FILE.png"},
      {"size", "The window's size (default: as it was last).", "WIDTHxHEIGHT"},
      {"theme", "light or dark (default: as last chosen, or as the desktop).", "THEME"},
      {"from", "Load only events that start this long after the first, or later.", "TIME"},
      {"to", "Load only events that start before this.", "TIME"},
      {"step", "Load only this step, and the GPU work that it launched.", "N"},
      {"captured", "A trace of the capture of the graphs that are replayed, or a folder.", "FILE"},
      {"classes", "Your own rules for kernel classes, a line each: PATTERN -> CLASS.", "FILE"},
      {"sample", "Open a real before and after, recorded on a CPU."},
  });
}

// The value of an option that takes one of a few words. Throws Error for any other.
template <class T>
T choice_of(const QCommandLineParser& parser, const QString& option,
            const QMap<QString, T>& choices, T unset) {
  if (!parser.isSet(option)) return unset;
  if (choices.contains(parser.value(option))) return choices[parser.value(option)];
  throw Error(QString("--%1 takes %2, and not '%3'")
                  .arg(option, choices.keys().join(", "), parser.value(option))
                  .toStdString());
}

Renderer renderer_of(const QCommandLineParser& parser) {
  using Wish = std::optional<Renderer>;
  const auto chosen = choice_of<Wish>(
      parser, "renderer",
      {{"auto", {}}, {"opengl", Renderer::OpenGl}, {"raster", Renderer::Raster}}, {});
  if (chosen == Renderer::Raster) return Renderer::Raster;
  const bool is_headless = QApplication::platformName() == "offscreen";
  const std::optional<QString> driver = is_headless ? std::nullopt : opengl_driver();
  if (chosen && !driver) throw Error("this display has no OpenGL 2; use --renderer raster");
  return chosen.value_or(best_renderer(driver));
}

QSize size_of(const QCommandLineParser& parser) {
  const QSize usual(1600, 900);
  if (!parser.isSet("size"))
    return parser.isSet("screenshot")
               ? usual
               : usual.boundedTo(QApplication::primaryScreen()->availableSize());
  const QString text = parser.value("size");
  const QSize size(text.section('x', 0, 0).toInt(), text.section('x', 1).toInt());
  if (size.isEmpty() || std::max(size.width(), size.height()) > 10000)
    throw Error("--size takes a size such as 1280x720");
  return size;
}

Scope scope_of(const QCommandLineParser& parser) {
  const auto number = [&](const QString& option, MaybeNanos (*parse)(std::string_view),
                          const char* kind) -> std::optional<std::int64_t> {
    if (!parser.isSet(option)) return std::nullopt;
    if (const auto value = parse(parser.value(option).toStdString()); value && *value >= 0)
      return value;
    throw Error(QString("--%1 takes %2, and not '%3'")
                    .arg(option, kind, parser.value(option))
                    .toStdString());
  };
  Scope scope{number("from", parse_duration, "a time such as 1.5s"),
              number("to", parse_duration, "a time such as 20ms"),
              number("step", parse_integer, "a step's number")};
  for (const QString& path : parser.values("captured")) scope.captured.push_back(native_path(path));
  return scope;
}

int take_screenshot(MainWindow& window, const Workspace& workspace, const QString& path) {
  int status = 0;
  QObject::connect(&workspace, &Workspace::failed, &window,
                   [&](const QString& message) { status = fail(message); });
  QTimer poll;
  int idle_ticks = 0;  // The first ones let the layout settle.
  QObject::connect(&poll, &QTimer::timeout, &window, [&] {
    idle_ticks = window.is_busy() ? 0 : idle_ticks + 1;
    if (idle_ticks < 3) return;
    if (!window.grab().save(path, "PNG")) status = fail(path + ": cannot write it");
    QApplication::exit();
  });
  poll.start(10);
  QApplication::exec();
  return status;
}

int show_window(const QCommandLineParser& parser) {
  const QString page =
      choice_of<QString>(parser, "view", page_names(), parser.isSet("compare") ? "compare" : "");
  load_class_rules(parser.value("classes").toStdString());
  load_gpu_rules();
  refuse_replacing_another_kind(parser.value("screenshot").toStdString(), kPngPicture);
  const QStringList paths = parser.positionalArguments();
  const Scope scope = scope_of(parser);
  Workspace workspace;
  Documents documents(workspace);
  // Reading begins before the window is made. But waiting for standard input could not be cut short
  // if an option turned out wrong.
  const bool reads_early = !paths.contains("-");
  if (parser.isSet("sample")) documents.open_sample(Documents::Sample::Pair, page);
  if (reads_early) documents.open_files(paths, page, scope);
  apply_colours(choice_of<bool>(parser, "theme", {{"dark", true}, {"light", false}},
                                QSettings().value("dark", desktop_prefers_dark()).toBool()));
  MainWindow window(workspace, documents, renderer_of(parser));
  apply_style_sheet();
  if (parser.isSet("size") || parser.isSet("screenshot") || !restore_geometry(window))
    window.resize(size_of(parser));
  if (parser.isSet("what-if")) {
    const QString target = parser.value("what-if");
    check_target(target.toStdString());
    const auto ask = [&workspace, target] {
      workspace.ask_what_if(
          {workspace.current(), {.speed_ups = {{target.toStdString(), 2}}}, target});
    };
    QObject::connect(
        &workspace, &Workspace::opened, &window, ask,
        static_cast<Qt::ConnectionType>(Qt::QueuedConnection | Qt::SingleShotConnection));
  }
  window.show();
  emit workspace.page_wanted(page);
  if (!reads_early) documents.open_files(paths, page, scope);
  return parser.isSet("screenshot") ? take_screenshot(window, workspace, parser.value("screenshot"))
                                    : QApplication::exec();
}

bool has_display() {
  return !qEnvironmentVariableIsEmpty("DISPLAY") ||
         !qEnvironmentVariableIsEmpty("WAYLAND_DISPLAY") ||
         !qEnvironmentVariableIsEmpty("QT_QPA_PLATFORM");
}

// Qt aborts when it cannot reach the display. This says why, and exits as for other bad usage.
void on_qt_message(QtMsgType type, const QMessageLogContext& /*context*/, const QString& message) {
  if (type == QtFatalMsg && QApplication::primaryScreen() == nullptr)
    std::_Exit(fail(
        "cannot open a window on this display; 'warpsight table' and 'warpsight diff' need none"));
  // These two say nothing that a user can act on.
  if (!message.startsWith("QStandardPaths") && !message.contains("propagateSizeHints"))
    fail(message);
}

}  // namespace
}  // namespace warpsight

int main(int argc, char** argv) {
  using namespace warpsight;
  const bool is_headless = !has_display();
  if (is_headless) qputenv("QT_QPA_PLATFORM", "offscreen");
  qInstallMessageHandler(on_qt_message);
  const QApplication application(argc, argv);

  QApplication::setOrganizationName("warpsight");
  QApplication::setApplicationName("warpsight");
  QApplication::setDesktopFileName("warpsight");

  QCommandLineParser parser;
  describe_options(parser);
  if (!parser.parse(QApplication::arguments())) return fail(parser.errorText());
  if (parser.isSet("help")) parser.showHelp();
  if (parser.isSet("version"))
    return std::puts("warpsight-gui " WARPSIGHT_VERSION) < 0 ? kBadInput : 0;
  if (is_headless && !parser.isSet("screenshot"))
    return fail("there is no display; use 'warpsight table' or 'warpsight diff', or --screenshot");
  try {
    return show_window(parser);
  } catch (const Error& error) {
    return fail(error.what());
  }
}

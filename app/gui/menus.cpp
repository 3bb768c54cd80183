#include "app/gui/menus.h"

#include <QActionGroup>
#include <QApplication>
#include <QMainWindow>
#include <QMenuBar>
#include <QSettings>
#include <QStyleHints>
#include <algorithm>

#include "app/gui/keys_sheet.h"
#include "app/gui/page_stack.h"
#include "app/gui/workspace/documents.h"
#include "app/gui/workspace/exports.h"
#include "views/common/add_action.h"
#include "views/common/theme.h"
#include "views/timeline/find_box.h"
#include "views/timeline/timeline_view.h"

namespace warpsight {
namespace {

bool browses(const MenuTargets& app) {
  return app.pages.kind().needs == PageNeeds::APreview;
}

void list_recent_files(QMenu* menu, Documents& documents) {
  menu->clear();
  const QStringList paths = Documents::recent_files();
  for (const QString& path : paths) {
    add_action(menu, menu->fontMetrics().elidedText(path, Qt::ElideMiddle, 600).replace('&', "&&"),
               "", [&documents, path] { documents.open_files({path}); });
  }
  menu->addSeparator();
  add_action(menu, QObject::tr("Clear this list"), "", [&documents] {
    documents.forget_recent_files();
  })->setEnabled(!paths.isEmpty());
}

void add_open_actions(QMenu* menu, Documents& documents) {
  add_action(menu, QObject::tr("Open…"), "Ctrl+O", [&documents] { documents.ask_to_open(); });
  add_action(menu, QObject::tr("Open a folder…"), "Ctrl+Shift+O",
             [&documents] { documents.ask_to_open_folder(); });
  add_action(menu, QObject::tr("Open on a host…"), "Ctrl+Alt+O",
             [&documents] { documents.ask_to_open_on_host(); });
  QMenu* recent = menu->addMenu(QObject::tr("Open recent"));
  QObject::connect(recent, &QMenu::aboutToShow, recent,
                   [recent, &documents] { list_recent_files(recent, documents); });
  add_action(menu, QObject::tr("Open the clipboard"), "Ctrl+V",
             [&documents] { documents.open_clipboard(); });
  add_action(menu, QObject::tr("Open the sample before and after"), "",
             [&documents] { documents.open_sample(Documents::Sample::Pair); });
  add_action(menu, QObject::tr("Open the sample GPU run"), "",
             [&documents] { documents.open_sample(Documents::Sample::Gpu); });
  add_action(
      menu, QObject::tr("Cancel opening or saving"), "Ctrl+.",
      [&documents] { documents.task()->cancel(); },
      [&documents] { return documents.task()->is_running(); });
}

void add_file_menu(const MenuTargets& app) {
  QMenu* menu = app.window.menuBar()->addMenu(QObject::tr("&File"));
  const auto has_runs = [app] { return app.workspace.current() != nullptr; };
  add_open_actions(menu, app.documents);
  menu->addSeparator();
  add_action(
      menu, QObject::tr("Save all runs…"), "Ctrl+S", [app] { app.documents.ask_to_save(); },
      has_runs);
  const auto has_content = [app] { return app.pages.current().document() != nullptr; };
  add_action(
      menu, QObject::tr("Save this page as HTML, PNG or Markdown…"), "Ctrl+Shift+S",
      [app] {
        app.exports.ask_to_save_page(app.pages.current().document(), app.pages.kind().name);
      },
      has_content);
  add_action(
      menu, QObject::tr("Copy as Markdown"), "Ctrl+Shift+C",
      [app] {
        const PageController& page = app.pages.current();
        page.table() ? app.exports.copy(*page.table(), TableFormat::Markdown)
                     : app.exports.copy_page(page.document());
      },
      has_content);
  auto* table = new TableMenu(menu, [app] { return *app.pages.current().table(); });
  table->setTitle(QObject::tr("Table"));
  menu->addMenu(table);
  QObject::connect(menu, &QMenu::aboutToShow, table,
                   [app, table] { table->setEnabled(app.pages.current().table().has_value()); });
  menu->addSeparator();
  add_action(
      menu, QObject::tr("Close this run"), "Ctrl+W", [app] { app.pages.current().close_run(); },
      [=] { return has_runs() || browses(app); });
  add_action(
      menu, QObject::tr("Close all runs"), "Ctrl+Shift+W",
      [app] { app.documents.close(app.workspace.session().runs()); }, has_runs);
  add_action(menu, QObject::tr("Quit"), "Ctrl+Q", [app] { app.window.close(); });
}

void add_theme_menu(QMenu* parent) {
  QMenu* menu = parent->addMenu(QObject::tr("Theme"));
  auto* group = new QActionGroup(menu);
  const auto add = [&](const QString& title, std::optional<bool> dark) {
    QAction* action = add_action(menu, title, "", [dark] {
      dark ? QSettings().setValue("dark", *dark) : QSettings().remove("dark");
      apply_theme(dark.value_or(desktop_prefers_dark()));
    });
    const QVariant chosen = QSettings().value("dark");
    action->setCheckable(true);
    action->setChecked(chosen.isValid() ? dark == chosen.toBool() : !dark);
    group->addAction(action);
  };
  add(QObject::tr("As the desktop"), std::nullopt);
  add(QObject::tr("Light"), false);
  add(QObject::tr("Dark"), true);
#if QT_VERSION >= QT_VERSION_CHECK(6, 5, 0)
  QObject::connect(QApplication::styleHints(), &QStyleHints::colorSchemeChanged, menu, [] {
    if (!QSettings().contains("dark")) apply_theme(desktop_prefers_dark());
  });
#endif
}

// A page with nothing to search gives way to the timeline.
void begin_search(const MenuTargets& app, bool prefers_table) {
  if (browses(app)) return;  // A sketch has no search, and another run is not what was meant.
  if (app.pages.current().filter_box() == nullptr) app.pages.show_page("timeline");
  const PageController& page = app.pages.current();
  if (!prefers_table && page.timeline() != nullptr && page.timeline()->isVisible())
    return app.find_box.begin();
  page.filter_box()->setFocus();
}

void turn_to_run(Workspace& workspace, std::ptrdiff_t direction) {
  const std::vector<RunPtr>& runs = workspace.session().runs();
  const std::ptrdiff_t now = std::ranges::find(runs, workspace.current()) - runs.begin();
  workspace.choose(runs.begin()[(now + direction + std::ssize(runs)) % std::ssize(runs)]);
}

void add_view_menu(const MenuTargets& app) {
  QMenu* menu = app.window.menuBar()->addMenu(QObject::tr("&View"));
  for (const PageKind& kind : page_kinds()) {
    add_action(
        menu, QObject::tr(kind.title), kind.keys, [app, &kind] { app.pages.show_page(kind.name); },
        [app, &kind] { return app.pages.is_on_offer(kind); });
  }
  menu->addSeparator();
  const auto has_run_list = [app] {
    return app.pages.shows_one_run() && app.workspace.session().runs().size() > 1;
  };
  add_action(
      menu, QObject::tr("Next run"), "Ctrl+PgDown", [app] { turn_to_run(app.workspace, 1); },
      has_run_list);
  add_action(
      menu, QObject::tr("Previous run"), "Ctrl+PgUp", [app] { turn_to_run(app.workspace, -1); },
      has_run_list);
  menu->addSeparator();
  const auto has_runs = [app] { return app.workspace.current() != nullptr; };
  add_action(
      menu, QObject::tr("Find an op or kernel"), "Ctrl+F; /", [app] { begin_search(app, false); },
      has_runs);
  add_action(
      menu, QObject::tr("Filter the table"), "Ctrl+Shift+F", [app] { begin_search(app, true); },
      has_runs);
  menu->addSeparator();
  add_action(
      menu, QObject::tr("Dismiss the warning or error"), "", [app] { app.banner.hide(); },
      [app] { return app.banner.isVisible(); });
  add_theme_menu(menu);
}

}  // namespace

void add_menus(const MenuTargets& app) {
  QMenuBar* bar = app.window.menuBar();
  add_file_menu(app);
  add_view_menu(app);
  add_timeline_menus(app);
  for (const PageStack::Entry& page : app.pages.pages()) {
    QMenu* menu = bar->addMenu(QObject::tr(page.kind->title));
    page.controller->add_actions(menu);
    if (menu->isEmpty()) delete menu;
  }
  add_action(bar->addMenu(QObject::tr("&Help")), QObject::tr("Keys"), "?; F1",
             [app] { show_keys_sheet(app.window); });
}

}  // namespace warpsight

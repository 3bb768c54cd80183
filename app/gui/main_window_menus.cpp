// MainWindow's File, View and Help menus, with their keys.

#include <QActionGroup>
#include <QApplication>
#include <QClipboard>
#include <QFileDialog>
#include <QMenuBar>
#include <QSettings>
#include <QStackedWidget>
#include <QStyleHints>

#include "app/gui/add_action.h"
#include "app/gui/compare_controller.h"
#include "app/gui/drill_pages.h"
#include "app/gui/keys_sheet.h"
#include "app/gui/main_window.h"
#include "app/gui/overview_controller.h"
#include "app/gui/start_page.h"
#include "app/gui/table_export.h"
#include "views/common/background_task.h"
#include "views/common/qt_text.h"
#include "views/common/theme.h"
#include "views/common/widgets.h"
#include "views/pages/compare/change_table_panel.h"
#include "views/pages/compare/compare_page.h"
#include "views/pages/run/run_page.h"
#include "views/tables/filter_box.h"
#include "views/tables/op_table_panel.h"
#include "views/timeline/find_box.h"
#include "views/timeline/timeline_view.h"

namespace warpsight {
namespace {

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

}  // namespace

void MainWindow::make_menus() {
  make_file_menu();
  make_view_menu();
  make_timeline_menu();
  add_action(make_select_menu(), tr("Clear the selection"), "Esc", [this] {
    if (find_box_->isAncestorOf(focusWidget())) {
      find_box_->clear();
    } else {
      is_comparing() ? compare_page_->clear_selection() : run_page_->clear_selection();
    }
    timeline()->setFocus();
  });
  make_marks_menu();
  make_record_menu();
  add_action(menuBar()->addMenu(tr("&Help")), tr("Keys"), "?; F1",
             [this] { show_keys_sheet(*this); });
}

void MainWindow::list_recent_files(QMenu* menu) {
  menu->clear();
  const QStringList paths = StartPage::recent_files();
  for (const QString& path : paths) {
    add_action(menu, fontMetrics().elidedText(path, Qt::ElideMiddle, 600).replace('&', "&&"), "",
               [this, path] { open_files({path}); });
  }
  menu->addSeparator();
  add_action(menu, tr("Clear this list"), "", [this] {
    start_page_->forget();
  })->setEnabled(!paths.isEmpty());
}

void MainWindow::make_file_menu() {
  QMenu* menu = menuBar()->addMenu(tr("&File"));
  add_action(menu, tr("Open…"), "Ctrl+O", [this] { ask_to_open(); });
  add_action(menu, tr("Open a folder…"), "Ctrl+Shift+O", [this] {
    const QString folder = QFileDialog::getExistingDirectory(this, tr("Open a folder of profiles"));
    if (!folder.isEmpty()) open_files({folder});
  });
  QMenu* recent = menu->addMenu(tr("Open recent"));
  connect(recent, &QMenu::aboutToShow, this, [this, recent] { list_recent_files(recent); });
  add_action(menu, tr("Open the clipboard"), "Ctrl+V", [this] { open_clipboard(); });
  add_action(menu, tr("Open the simulated sample"), "", [this] { open_sample(); });
  add_action(menu, tr("Open the recorded sample"), "",
             [this] { open_sample(View::Automatic, "recorded"); });
  add_action(menu, tr("Cancel opening or saving"), "Ctrl+.", [this] { task_->cancel(); });
  menu->addSeparator();
  add_action(menu, tr("Save all runs…"), "Ctrl+S", [this] { ask_to_save(); });
  add_action(menu, tr("Copy as Markdown"), "Ctrl+Shift+C", [this] {
    if (is_comparing()) return comparer_->copy_as_markdown();
    if (shows_overview()) {
      if (const std::string text = overviewer_->markdown(); !text.empty())
        QApplication::clipboard()->setText(qt(text));
      return;
    }
    if (!session_.runs().empty())
      table_export_->copy(drill_pages_->snapshot(run_views_->currentWidget()),
                          TableFormat::Markdown);
  });
  menu->addSeparator();
  add_action(menu, tr("Close this run"), "Ctrl+W", [this] { close_run(); });
  add_action(menu, tr("Close all runs"), "Ctrl+Shift+W", [this] {
    once_marks_are_safe(session_.runs(), [this] {
      session_.clear();
      refresh_runs(0);
    });
  });
  add_action(menu, tr("Quit"), "Ctrl+Q", [this] { close(); });
}

void MainWindow::make_view_menu() {
  QMenu* menu = menuBar()->addMenu(tr("&View"));
  add_action(menu, tr("Overview"), "Ctrl+0", [this] { show_page(overview_page_); });
  add_action(menu, tr("Timeline or summary"), "Ctrl+1", [this] { show_page(run_page_); });
  add_action(menu, tr("Compare"), "Ctrl+2", [this] { show_compare(); });
  add_action(menu, tr("Kernels"), "Ctrl+3", [this] { show_page(drill_pages_->kernel_page()); });
  add_action(menu, tr("SQL"), "Ctrl+4", [this] { show_page(drill_pages_->sql_page()); });
  add_action(menu, tr("Swap before and after"), "", [this] { comparer_->swap_sides(); });
  menu->addActions(comparer_->actions());
  const auto filter_table = [this] {
    if (drill_pages_->kernel_page()->isVisible()) return drill_pages_->focus_kernel_filter();
    if (!is_comparing()) show_page(run_page_);
    (is_comparing() ? compare_page_->table()->filter_box() : run_page_->table()->filter_box())
        ->setFocus();
  };
  add_action(menu, tr("Find an op or kernel"), "Ctrl+F; /", [this, filter_table] {
    if (shows_overview()) show_page(run_page_);
    timeline()->isVisible() ? find_box_->begin() : filter_table();
  });
  add_action(menu, tr("Filter the table"), "Ctrl+Shift+F", filter_table);
  menu->addSeparator();
  add_theme_menu(menu);
}

}  // namespace warpsight

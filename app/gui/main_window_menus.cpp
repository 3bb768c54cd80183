// Every action of MainWindow, with its keys.

#include <QApplication>
#include <QClipboard>
#include <QDialog>
#include <QFileDialog>
#include <QFormLayout>
#include <QMenuBar>
#include <QSettings>

#include "app/gui/compare_controller.h"
#include "app/gui/main_window.h"
#include "app/gui/overview_controller.h"
#include "app/workflow/reports/grid_text.h"
#include "views/background_task.h"
#include "views/panels/compare_page.h"
#include "views/panels/run_page.h"
#include "views/qt_text.h"
#include "views/tables/change_table_panel.h"
#include "views/tables/filter_box.h"
#include "views/tables/op_table_panel.h"
#include "views/theme.h"
#include "views/timeline/timeline_view.h"
#include "views/widgets.h"

namespace warpsight {
namespace {

void add_action(QMenu* menu, const QString& title, const char* keys,
                const std::function<void()>& act) {
  QAction* action = menu->addAction(title);
  action->setShortcuts(QKeySequence::listFromString(keys));
  QObject::connect(action, &QAction::triggered, menu, [act] { act(); });
}

}  // namespace

void MainWindow::make_menus() {
  make_file_menu();
  make_view_menu();
  QMenu* menu = menuBar()->addMenu(tr("&Timeline"));
  add_action(menu, tr("Zoom in"), "W; +", [this] { timeline()->zoom(TimelineView::kZoomStep); });
  add_action(menu, tr("Zoom out"), "S; -",
             [this] { timeline()->zoom(1 / TimelineView::kZoomStep); });
  add_action(menu, tr("Pan left"), "A", [this] { timeline()->pan(-TimelineView::kPanStep); });
  add_action(menu, tr("Pan right"), "D", [this] { timeline()->pan(TimelineView::kPanStep); });
  add_action(menu, tr("Show the whole run"), "0; Home", [this] { timeline()->fit_all(); });
  menu->addSeparator();
  add_action(menu, tr("Focus the selection"), "F", [this] { timeline()->focus_selection(); });
  add_action(menu, tr("Select the previous event"), ",",
             [this] { timeline()->select_neighbour(-1); });
  add_action(menu, tr("Select the next event"), ".", [this] { timeline()->select_neighbour(1); });
  add_action(menu, tr("Clear the selection"), "Esc", [this] {
    is_comparing() ? compare_page_->clear_selection() : run_page_->clear_selection();
    timeline()->setFocus();
  });
  add_action(menuBar()->addMenu(tr("&Help")), tr("Keys"), "?; F1", [this] { show_keys(); });
}

void MainWindow::make_file_menu() {
  QMenu* menu = menuBar()->addMenu(tr("&File"));
  add_action(menu, tr("Open…"), "Ctrl+O", [this] { ask_to_open(); });
  add_action(menu, tr("Open a folder…"), "Ctrl+Shift+O", [this] {
    const QString folder = QFileDialog::getExistingDirectory(this, tr("Open a folder of profiles"));
    if (!folder.isEmpty()) open_files({folder});
  });
  add_action(menu, tr("Open the clipboard"), "Ctrl+V", [this] { open_clipboard(); });
  add_action(menu, tr("Open the simulated sample"), "", [this] { open_sample(); });
  add_action(menu, tr("Cancel opening or saving"), "Ctrl+.", [this] { task_->cancel(); });
  menu->addSeparator();
  add_action(menu, tr("Save all runs…"), "Ctrl+S", [this] { ask_to_save(); });
  add_action(menu, tr("Copy as Markdown"), "Ctrl+Shift+C", [this] {
    if (is_comparing()) return comparer_->copy_as_markdown();
    if (shows_overview()) return QApplication::clipboard()->setText(qt(overviewer_->markdown()));
    if (!session_.runs().empty())
      QApplication::clipboard()->setText(qt(grid_as_markdown(run_page_->table()->shown_grid())));
  });
  menu->addSeparator();
  add_action(menu, tr("Close this run"), "Ctrl+W", [this] { close_run(); });
  add_action(menu, tr("Close all runs"), "Ctrl+Shift+W", [this] {
    session_.clear();
    refresh_runs(0);
  });
  add_action(menu, tr("Quit"), "Ctrl+Q", [this] { close(); });
}

void MainWindow::make_view_menu() {
  QMenu* menu = menuBar()->addMenu(tr("&View"));
  add_action(menu, tr("Overview"), "Ctrl+0", [this] { show_page(overview_page_); });
  add_action(menu, tr("Timeline or summary"), "Ctrl+1", [this] { show_page(run_page_); });
  add_action(menu, tr("Compare"), "Ctrl+2", [this] { show_compare(); });
  add_action(menu, tr("Swap before and after"), "", [this] { comparer_->swap_sides(); });
  add_action(menu, tr("Filter the table"), "Ctrl+F", [this] {
    if (shows_overview()) show_page(run_page_);
    (is_comparing() ? compare_page_->table()->filter_box() : run_page_->table()->filter_box())
        ->setFocus();
  });
  menu->addSeparator();
  add_action(menu, tr("Switch between light and dark"), "", [] {
    apply_theme(!theme().is_dark);
    QSettings().setValue("dark", theme().is_dark);
  });
}

void MainWindow::show_keys() {
  auto* sheet = new QDialog(this);
  sheet->setAttribute(Qt::WA_DeleteOnClose);
  sheet->setWindowTitle(tr("Keys"));
  auto* form = new QFormLayout(sheet);
  form->setHorizontalSpacing(24);
  const auto add_line = [form](const QString& keys, const QString& effect) {
    form->addRow(new LineLabel(keys, "quiet"), new LineLabel(effect));
  };
  add_line(tr("Ctrl+wheel"), tr("Zoom at the pointer"));
  add_line(tr("Shift+drag, Shift+wheel"), tr("Pan; so does dragging the ruler"));
  add_line(tr("Drag"), tr("Select a range, and limit the table to it"));
  add_line(tr("Double-click"), tr("Focus an event"));
  for (const QAction* title : menuBar()->actions()) {
    for (const QAction* action : title->menu()->actions()) {
      if (!action->shortcut().isEmpty())
        add_line(action->shortcut().toString(QKeySequence::NativeText), action->text());
    }
  }
  sheet->show();
}

}  // namespace warpsight

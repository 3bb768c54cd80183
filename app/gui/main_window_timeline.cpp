// The menus of MainWindow that work on the timeline that is showing.

#include <QApplication>
#include <QClipboard>
#include <QFileDialog>
#include <QKeyEvent>
#include <QMenuBar>
#include <QStatusBar>
#include <cmath>

#include "app/engine/output_kind.h"
#include "app/gui/add_action.h"
#include "app/gui/main_window.h"
#include "views/common/qt_text.h"
#include "views/timeline/find_box.h"
#include "views/timeline/picture.h"
#include "views/timeline/timeline_view.h"

namespace warpsight {

void MainWindow::add_timeline_action(QMenu* menu, const QString& title, const char* keys,
                                     const std::function<void(TimelineView&)>& act) {
  QAction* action = add_action(menu, title, keys, [this, act] {
    if (timeline()->isVisible()) act(*timeline());
  });
  // Only while the menu is open, since a disabled action would miss its keys.
  connect(menu, &QMenu::aboutToShow, action,
          [this, action] { action->setEnabled(timeline()->isVisible()); });
  connect(menu, &QMenu::aboutToHide, action, [action] { action->setEnabled(true); });
}

// A key that is held moves in smaller steps, so that the picture glides.
bool MainWindow::event(QEvent* event) {
  if (event->type() == QEvent::ShortcutOverride)
    key_strength_ = static_cast<QKeyEvent*>(event)->isAutoRepeat() ? 0.35 : 1;
  return QMainWindow::event(event);
}

void MainWindow::make_timeline_menu() {
  QMenu* menu = menuBar()->addMenu(tr("&Timeline"));
  const auto add = std::bind_front(&MainWindow::add_timeline_action, this, menu);
  const auto zoom = [this](int direction) {
    return [=, this](TimelineView& view) {
      view.viewport().zoom(std::pow(Viewport::kZoomStep, direction * key_strength_));
    };
  };
  const auto pan = [this](int direction) {
    return [=, this](TimelineView& view) {
      view.viewport().pan(Viewport::kPanStep * direction * key_strength_);
    };
  };
  add(tr("Zoom in"), "W; +; =", zoom(1));
  add(tr("Zoom out"), "S; -", zoom(-1));
  add(tr("Pan left"), "A", pan(-1));
  add(tr("Pan right"), "D", pan(1));
  add(tr("Show the whole run"), "0; Home", [](TimelineView& view) { view.viewport().fit_all(); });
  add(tr("Focus the selection"), "F", [](TimelineView& view) { view.selection().focus(); });
  menu->addSeparator();
  add(tr("Filter tracks"), "T", [](TimelineView& view) { view.rows().begin_filter(); });
  add(tr("Expand all tracks"), "E", [](TimelineView& view) { view.rows().open_all(true); });
  add(tr("Collapse all tracks"), "C", [](TimelineView& view) { view.rows().open_all(false); });
  add(tr("Pin or unpin the track"), "P",
      [](TimelineView& view) { view.rows().toggle_pin(view.rows().current()); });
  add(tr("Fold or show library frames"), "L",
      [](TimelineView& view) { view.rows().toggle_library_frames(); });
  add(tr("Move the track up"), "Ctrl+Shift+Up",
      [](TimelineView& view) { view.rows().shift(view.rows().current(), -1); });
  add(tr("Move the track down"), "Ctrl+Shift+Down",
      [](TimelineView& view) { view.rows().shift(view.rows().current(), 1); });
  menu->addSeparator();
  add(tr("Export as PNG or SVG…"), "Ctrl+E", [this](TimelineView& view) { ask_to_export(view); });
  add(tr("Copy as a picture"), "Ctrl+Shift+E", [this](TimelineView& view) {
    QApplication::clipboard()->setImage(image_of(view.state()));
    statusBar()->showMessage(tr("Copied a picture of the timeline"), 4000);
  });
}

QMenu* MainWindow::make_select_menu() {
  QMenu* menu = menuBar()->addMenu(tr("&Select"));
  const auto add_pair = [this, menu](void (Selection::*act)(int), const QString& back,
                                     const char* back_keys, const QString& on,
                                     const char* on_keys) {
    add_timeline_action(menu, back, back_keys,
                        [act](TimelineView& view) { (view.selection().*act)(-1); });
    add_timeline_action(menu, on, on_keys,
                        [act](TimelineView& view) { (view.selection().*act)(1); });
  };
  add_timeline_action(menu, tr("Next match"), "F3; Ctrl+G",
                      [this](TimelineView&) { find_box_->step(1); });
  add_timeline_action(menu, tr("Previous match"), "Shift+F3; Ctrl+Shift+G",
                      [this](TimelineView&) { find_box_->step(-1); });
  menu->addSeparator();
  add_pair(&Selection::select_neighbour, tr("Previous event"), ",", tr("Next event"), ".");
  add_pair(&Selection::select_relative, tr("Its caller"), "Alt+Up", tr("Its first call"),
           "Alt+Down");
  add_pair(&Selection::follow_arrow, tr("Follow an arrow back"), "[", tr("Follow an arrow on"),
           "]");
  add_timeline_action(menu, tr("Go to its GPU work"), "G",
                      [](TimelineView& view) { view.selection().go_to_launched_work(); });
  add_timeline_action(menu, tr("The event's time, as a range"), "R",
                      [](TimelineView& view) { view.selection().select_time_of_event(); });
  add_pair(&Selection::select_step, tr("Previous step"), "Ctrl+[", tr("Next step"), "Ctrl+]");
  menu->addSeparator();
  add_pair(&Selection::go_through_history, tr("Back"), "Alt+Left", tr("Forward"), "Alt+Right");
  return menu;
}

void MainWindow::make_marks_menu() {
  QMenu* menu = menuBar()->addMenu(tr("&Marks"));
  const auto add = std::bind_front(&MainWindow::add_timeline_action, this, menu);
  add(tr("Mark the selection or the moment"), "M", [](TimelineView& view) { view.marks().add(); });
  add(tr("Next mark"), "N", [](TimelineView& view) { view.marks().go_to_next(1); });
  add(tr("Previous mark"), "Shift+N", [](TimelineView& view) { view.marks().go_to_next(-1); });
  add(tr("Edit the mark's note"), "F2", [](TimelineView& view) { view.marks().edit(); });
  add(tr("Remove the mark"), "Del", [](TimelineView& view) { view.marks().remove(); });
}

void MainWindow::ask_to_export(const TimelineView& view) {
  QFileDialog dialog(this, tr("Export the timeline"));
  dialog.setAcceptMode(QFileDialog::AcceptSave);
  dialog.setNameFilters({tr("PNG picture (*.png)"), tr("SVG drawing (*.svg)")});
  dialog.setDefaultSuffix("png");
  connect(&dialog, &QFileDialog::filterSelected, &dialog, [&dialog](const QString& filter) {
    dialog.setDefaultSuffix(filter.contains("*.svg") ? "svg" : "png");
  });
  dialog.selectFile("timeline");
  if (dialog.exec() != QDialog::Accepted) return;
  const QString path = dialog.selectedFiles().first();
  try {
    refuse_replacing_another_kind(
        QFile::encodeName(path).toStdString(),
        path.endsWith(".svg", Qt::CaseInsensitive) ? kSvgPicture : kPngPicture);
    save_picture(view.state(), path);
    statusBar()->showMessage(tr("Exported the timeline to %1").arg(path), 8000);
  } catch (const Error& error) {
    report_failure(qt(error.what()));
  }
}

}  // namespace warpsight

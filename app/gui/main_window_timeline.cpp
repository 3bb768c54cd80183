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
      view.zoom(std::pow(TimelineView::kZoomStep, direction * key_strength_));
    };
  };
  const auto pan = [this](int direction) {
    return [=, this](TimelineView& view) {
      view.pan(TimelineView::kPanStep * direction * key_strength_);
    };
  };
  add(tr("Zoom in"), "W; +; =", zoom(1));
  add(tr("Zoom out"), "S; -", zoom(-1));
  add(tr("Pan left"), "A", pan(-1));
  add(tr("Pan right"), "D", pan(1));
  add(tr("Show the whole run"), "0; Home", &TimelineView::fit_all);
  add(tr("Focus the selection"), "F", &TimelineView::focus_selection);
  menu->addSeparator();
  add(tr("Filter tracks"), "T", &TimelineView::begin_track_filter);
  add(tr("Expand all tracks"), "E", [](TimelineView& view) { view.open_all_tracks(true); });
  add(tr("Collapse all tracks"), "C", [](TimelineView& view) { view.open_all_tracks(false); });
  add(tr("Pin or unpin the track"), "P", &TimelineView::pin_current_row);
  add(tr("Move the track up"), "Ctrl+Shift+Up",
      [](TimelineView& view) { view.move_current_row(-1); });
  add(tr("Move the track down"), "Ctrl+Shift+Down",
      [](TimelineView& view) { view.move_current_row(1); });
  menu->addSeparator();
  add(tr("Export as PNG or SVG…"), "Ctrl+E", [this](TimelineView& view) { ask_to_export(view); });
  add(tr("Copy as a picture"), "Ctrl+Shift+E", [this](TimelineView& view) {
    QApplication::clipboard()->setImage(image_of(view.state()));
    statusBar()->showMessage(tr("Copied a picture of the timeline"), 4000);
  });
}

QMenu* MainWindow::make_select_menu() {
  QMenu* menu = menuBar()->addMenu(tr("&Select"));
  const auto add_pair = [this, menu](void (TimelineView::*act)(int), const QString& back,
                                     const char* back_keys, const QString& on,
                                     const char* on_keys) {
    add_timeline_action(menu, back, back_keys, [act](TimelineView& view) { (view.*act)(-1); });
    add_timeline_action(menu, on, on_keys, [act](TimelineView& view) { (view.*act)(1); });
  };
  add_timeline_action(menu, tr("Next match"), "F3; Ctrl+G",
                      [this](TimelineView&) { find_box_->step(1); });
  add_timeline_action(menu, tr("Previous match"), "Shift+F3; Ctrl+Shift+G",
                      [this](TimelineView&) { find_box_->step(-1); });
  menu->addSeparator();
  add_pair(&TimelineView::select_neighbour, tr("Previous event"), ",", tr("Next event"), ".");
  add_pair(&TimelineView::select_relative, tr("Its caller"), "Alt+Up", tr("Its first call"),
           "Alt+Down");
  add_pair(&TimelineView::follow_arrow, tr("Follow an arrow back"), "[", tr("Follow an arrow on"),
           "]");
  add_timeline_action(menu, tr("The event's time, as a range"), "R",
                      &TimelineView::select_time_of_event);
  add_pair(&TimelineView::select_step, tr("Previous step"), "Ctrl+[", tr("Next step"), "Ctrl+]");
  menu->addSeparator();
  add_pair(&TimelineView::go_through_history, tr("Back"), "Alt+Left", tr("Forward"), "Alt+Right");
  return menu;
}

void MainWindow::make_marks_menu() {
  QMenu* menu = menuBar()->addMenu(tr("&Marks"));
  const auto add = std::bind_front(&MainWindow::add_timeline_action, this, menu);
  add(tr("Mark the selection or the moment"), "M", &TimelineView::add_mark);
  add(tr("Next mark"), "N", [](TimelineView& view) { view.go_to_mark(1); });
  add(tr("Previous mark"), "Shift+N", [](TimelineView& view) { view.go_to_mark(-1); });
  add(tr("Edit the mark's note"), "F2", &TimelineView::edit_mark);
  add(tr("Remove the mark"), "Del", &TimelineView::remove_mark);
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

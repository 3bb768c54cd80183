#include <QKeyEvent>
#include <QMainWindow>
#include <QMenuBar>
#include <cmath>

#include "app/gui/menus.h"
#include "app/gui/page_stack.h"
#include "app/gui/workspace/exports.h"
#include "views/common/add_action.h"
#include "views/timeline/find_box.h"
#include "views/timeline/timeline_view.h"

namespace warpsight {
namespace {

class TimelineMenus : public QObject {
 public:
  explicit TimelineMenus(const MenuTargets& app);

 protected:
  bool eventFilter(QObject* watched, QEvent* event) override;

 private:
  void add_timeline_action(QMenu* menu, const QString& title, const char* keys,
                           const std::function<void(TimelineView&)>& act);
  bool has_timeline() const;
  void fill_timeline_menu(QMenu* menu);
  void fill_select_menu(QMenu* menu);
  void fill_marks_menu(QMenu* menu);
  void clear_selection();

  MenuTargets app_;
  double key_strength_ = 1;
};

TimelineMenus::TimelineMenus(const MenuTargets& app) : QObject(&app.window), app_(app) {
  app.window.installEventFilter(this);
  fill_timeline_menu(app.window.menuBar()->addMenu(tr("&Timeline")));
  fill_select_menu(app.window.menuBar()->addMenu(tr("&Select")));
  fill_marks_menu(app.window.menuBar()->addMenu(tr("&Marks")));
}

// A key that is held moves in smaller steps, so that the picture glides.
bool TimelineMenus::eventFilter(QObject* /*watched*/, QEvent* event) {
  if (event->type() == QEvent::ShortcutOverride)
    key_strength_ = static_cast<QKeyEvent*>(event)->isAutoRepeat() ? 0.35 : 1;
  return false;
}

void TimelineMenus::add_timeline_action(QMenu* menu, const QString& title, const char* keys,
                                        const std::function<void(TimelineView&)>& act) {
  add_action(
      menu, title, keys, [this, act] { act(*app_.pages.current().timeline()); },
      [this] { return has_timeline(); });
}

bool TimelineMenus::has_timeline() const {
  const TimelineView* view = app_.pages.current().timeline();
  return view != nullptr && view->isVisible() && !view->state().panes.empty();
}

void TimelineMenus::fill_timeline_menu(QMenu* menu) {
  const auto add = std::bind_front(&TimelineMenus::add_timeline_action, this, menu);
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
  add(tr("Export as PNG or SVG…"), "Ctrl+E",
      [this](TimelineView& view) { app_.exports.ask_to_export_picture(view); });
  add(tr("Copy as a picture"), "Ctrl+Shift+E",
      [this](TimelineView& view) { app_.exports.copy_picture(view); });
}

void TimelineMenus::fill_select_menu(QMenu* menu) {
  const auto add_pair = [this, menu](void (Selection::*act)(int), const QString& back,
                                     const char* back_keys, const QString& on,
                                     const char* on_keys) {
    add_timeline_action(menu, back, back_keys,
                        [act](TimelineView& view) { (view.selection().*act)(-1); });
    add_timeline_action(menu, on, on_keys,
                        [act](TimelineView& view) { (view.selection().*act)(1); });
  };
  add_timeline_action(menu, tr("Next match"), "F3; Ctrl+G",
                      [this](TimelineView&) { app_.find_box.step(1); });
  add_timeline_action(menu, tr("Previous match"), "Shift+F3; Ctrl+Shift+G",
                      [this](TimelineView&) { app_.find_box.step(-1); });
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
  add_action(menu, tr("Clear the selection"), "Esc", [this] { clear_selection(); });
}

void TimelineMenus::fill_marks_menu(QMenu* menu) {
  const auto add = std::bind_front(&TimelineMenus::add_timeline_action, this, menu);
  const auto add_edit = [=, this](const QString& title, const char* keys,
                                  void (MarkEditor::*act)()) {
    add_action(
        menu, title, keys, [=, this] { (app_.pages.current().timeline()->marks().*act)(); },
        [this] {
          return has_timeline() && !app_.pages.current().timeline()->state().shows_sketch();
        });
  };
  add_edit(tr("Mark the selection or the moment"), "M", &MarkEditor::add);
  add(tr("Next mark"), "N", [](TimelineView& view) { view.marks().go_to_next(1); });
  add(tr("Previous mark"), "Shift+N", [](TimelineView& view) { view.marks().go_to_next(-1); });
  add_edit(tr("Edit the mark's note"), "F2", &MarkEditor::edit);
  add_edit(tr("Remove the mark"), "Del", &MarkEditor::remove);
}

void TimelineMenus::clear_selection() {
  PageController& page = app_.pages.current();
  app_.find_box.isAncestorOf(app_.window.focusWidget()) ? app_.find_box.clear()
                                                        : page.clear_selection();
  page.widget()->setFocus();
}

}  // namespace

void add_timeline_menus(const MenuTargets& app) {
  new TimelineMenus(app);
}

}  // namespace warpsight

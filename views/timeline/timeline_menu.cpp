// The menu that TimelineView offers for what is at the pointer.

#include <QApplication>
#include <QClipboard>
#include <QContextMenuEvent>
#include <QMenu>

#include "analysis/names/short_name.h"
#include "views/common/qt_text.h"
#include "views/timeline/timeline_view.h"

namespace warpsight {
namespace {

// The keys after a tab are only shown: the window's own menus hold the shortcuts.
void add(QMenu& menu, const QString& title, const std::function<void()>& act) {
  QObject::connect(menu.addAction(title), &QAction::triggered, &menu, [act] { act(); });
}

}  // namespace

void TimelineView::add_event_actions(QMenu& menu, Pick pick) {
  const std::string_view name = state_.panes[pick.pane].scene->timeline().name(pick.event);
  add(menu, tr("Focus\tF"), [this] {
    clear_range();
    focus_selection();
  });
  add(menu, tr("Select its time\tR"), [this] { select_time_of_event(); });
  add(menu, tr("Mark it\tM"), [this] {
    clear_range();
    add_mark();
  });
  add(menu, tr("Find all of this name"), [this, text = qt(name)] { emit find_requested(text); });
  add(menu, tr("Copy its full name"),
      [text = std::string(name)] { QApplication::clipboard()->setText(qt(demangle(text))); });
  menu.addSeparator();
}

void TimelineView::add_row_actions(QMenu& menu, std::size_t index) {
  const Row& row = state_.rows[index];
  if (!row.is_group())
    add(menu, row.pin > 0 ? tr("Unpin this track\tP") : tr("Pin this track\tP"),
        [=, this] { pin_row(index); });
  add(menu, tr("Move up"), [=, this] { shift_row(index, -1); });
  add(menu, tr("Move down"), [=, this] { shift_row(index, 1); });
  menu.addSeparator();
}

void TimelineView::contextMenuEvent(QContextMenuEvent* event) {
  if (state_.panes.empty()) return;
  auto* menu = new QMenu(this);
  menu->setAttribute(Qt::WA_DeleteOnClose);
  // Its actions hold places in the state.
  connect(this, &TimelineView::runs_changed, menu, &QWidget::close);
  const bool by_key = event->reason() == QContextMenuEvent::Keyboard;
  if (const PaneMark* placed = by_key ? nullptr : state_.mark_at(event->pos())) {
    current_mark_ = *placed;
    add(*menu, tr("Edit the note\tF2"), [this] { edit_mark(); });
    add(*menu, tr("Remove the mark\tDel"), [this] { remove_mark(); });
    return menu->popup(event->globalPos());
  }
  if (const std::optional<Pick> pick = by_key ? state_.selected : state_.pick_at(event->pos())) {
    if (pick != state_.selected) select(pick);
    add_event_actions(*menu, *pick);
  }
  if (state_.range) {
    add(*menu, tr("Zoom to the range"), [this] { focus_selection(); });
    add(*menu, tr("Mark the range"), [this] { add_mark(); });
    menu->addSeparator();
  }
  const auto index = by_key ? current_row() : state_.row_at(event->pos().y());
  if (index && !state_.stack.is_pair) add_row_actions(*menu, *index);
  add(*menu, tr("Expand all tracks\tE"), [this] { open_all_tracks(true); });
  add(*menu, tr("Collapse all tracks\tC"), [this] { open_all_tracks(false); });
  add(*menu, tr("Show the whole run\t0"), [this] { fit_all(); });
  menu->popup(event->globalPos());
}

}  // namespace warpsight

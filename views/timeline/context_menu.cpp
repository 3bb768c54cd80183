#include "views/timeline/context_menu.h"

#include <QApplication>
#include <QClipboard>

#include "analysis/names/short_name.h"
#include "analysis/path/changes.h"
#include "views/common/qt_text.h"

namespace warpsight {

// The keys after a tab are only shown: the window's own menus hold the shortcuts.
ContextMenu::ContextMenu(TimelineView& view, std::optional<QPointF> point)
    : QMenu(&view), view_(view) {
  setAttribute(Qt::WA_DeleteOnClose);
  // Its actions hold places in the state.
  connect(&view, &TimelineView::runs_changed, this, &QWidget::close);
  const TimelineState& state = view.state();
  if (const PaneMark* placed = point && !state.shows_sketch() ? state.mark_at(*point) : nullptr) {
    view.marks().set_current(*placed);
    addAction(tr("Edit the note\tF2"), [&view] { view.marks().edit(); });
    addAction(tr("Remove the mark\tDel"), [&view] { view.marks().remove(); });
    return;
  }
  if (const std::optional<Pick> pick = point ? state.pick_at(*point) : state.selected) {
    if (pick != state.selected) view.selection().select(pick);
    add_event_actions(*pick);
  }
  if (state.range) {
    addAction(tr("Zoom to the range"), [&view] { view.selection().focus(); });
    if (!state.shows_sketch()) addAction(tr("Mark the range"), [&view] { view.marks().add(); });
    addSeparator();
  }
  const auto index = point ? state.row_at(point->y()) : view.rows().current();
  if (index && !state.stack.is_pair) add_row_actions(*index);
  addAction(tr("Expand all tracks\tE"), [&view] { view.rows().open_all(true); });
  addAction(tr("Collapse all tracks\tC"), [&view] { view.rows().open_all(false); });
  addAction(tr("Show the whole run\t0"), [&view] { view.viewport().fit_all(); });
}

void ContextMenu::add_event_actions(Pick pick) {
  const Scene& scene = *view_.state().panes[pick.pane].scene;
  const std::string name(scene.timeline().name(pick.event));
  addAction(tr("Focus\tF"), [this] {
    view_.selection().clear_range();
    view_.selection().focus();
  });
  if (!scene.work_of(pick.event).empty())
    addAction(tr("Go to its GPU work\tG"), [this] { view_.selection().go_to_launched_work(); });
  addAction(tr("Select its time\tR"), [this] { view_.selection().select_time_of_event(); });
  if (!scene.is_sketch()) add_actions_of_loaded_run(scene, pick.event);
  addAction(tr("Copy its full name"),
            [name] { QApplication::clipboard()->setText(qt(demangle(name))); });
  addSeparator();
}

void ContextMenu::add_actions_of_loaded_run(const Scene& scene, EventId event) {
  const std::string name(scene.timeline().name(event));
  addAction(tr("Mark it\tM"), [this] {
    view_.selection().clear_range();
    view_.marks().add();
  });
  if (!view_.state().stack.is_pair) {
    addAction(
        tr("What if all of this name were faster…"),
        [this, run = scene.shared_run(), target = target_named(name, scene.timeline().kind(event)),
         label = one_line(scene.label(event))] {
          emit view_.what_if_requested(run, target, label);
        });
  }
  addAction(tr("Find all of this name"), [this, name] { emit view_.find_requested(qt(name)); });
}

void ContextMenu::add_row_actions(std::size_t index) {
  const Row& row = view_.state().rows[index];
  if (row.folded_events != nullptr)
    addAction(tr("Fold or show library frames\tL"),
              [this] { view_.rows().toggle_library_frames(); });
  if (!row.is_group())
    addAction(row.pin > 0 ? tr("Unpin this track\tP") : tr("Pin this track\tP"),
              [=, this] { view_.rows().toggle_pin(index); });
  addAction(tr("Move up"), [=, this] { view_.rows().shift(index, -1); });
  addAction(tr("Move down"), [=, this] { view_.rows().shift(index, 1); });
  addSeparator();
}

}  // namespace warpsight

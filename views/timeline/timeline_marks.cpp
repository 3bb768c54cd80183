// How TimelineView adds, edits and visits marks.

#include <QKeyEvent>
#include <QLineEdit>
#include <algorithm>
#include <cmath>

#include "views/common/qt_text.h"
#include "views/timeline/timeline_view.h"

namespace warpsight {

void TimelineView::read_marks() {
  state_.marks.clear();
  for (std::size_t pane = 0; pane < state_.panes.size(); ++pane) {
    for (const Mark& mark : state_.panes[pane].scene->marks().all())
      state_.marks.push_back({pane, mark});
  }
  std::ranges::stable_sort(state_.marks, {},
                           [this](const PaneMark& placed) { return state_.on_ruler(placed); });
  if (current_mark_ && std::ranges::count(state_.marks, *current_mark_) == 0) current_mark_.reset();
  restack();
}

void TimelineView::add_mark() {
  if (state_.panes.empty()) return;
  end_note(true);
  const bool is_of_event = state_.selected && !state_.range;
  const std::size_t index = is_of_event ? state_.selected->pane : state_.main_pane;
  const Pane& pane = state_.panes[index];
  const bool points_at_time = pointer_ && pointer_->x() >= TimelineState::kGutter;
  const Nanos moment =
      state_.time_at(pane, points_at_time ? pointer_->x() : state_.tracks_area().center().x());
  Mark mark{{moment, moment}};
  if (state_.range)
    mark.time = {state_.range->begin + pane.offset, state_.range->end + pane.offset};
  if (is_of_event) {
    mark = {pane.scene->timeline().interval(state_.selected->event),
            one_line(pane.scene->label(state_.selected->event)).left(200).toStdString()};
  }
  if (!is_mark_time(mark.time)) return;
  const std::vector<Mark>& known = pane.scene->marks().all();
  const auto same = std::ranges::find(known, mark.time, &Mark::time);
  same == known.end() ? pane.scene->marks().add(mark) : void(mark = *same);
  current_mark_ = PaneMark{index, mark};
  read_marks();
  emit marks_changed();
  edit_mark();
}

void TimelineView::choose_mark(const PaneMark& placed) {
  current_mark_ = placed;
  const Interval time = state_.on_ruler(placed);
  time.length() > 0 ? select_range(time) : clear_range();
}

void TimelineView::go_to_mark(int direction) {
  const std::vector<PaneMark>& marks = state_.marks;
  if (marks.empty()) return;
  const auto current = current_mark_ ? std::ranges::find(marks, *current_mark_) : marks.end();
  const std::ptrdiff_t count = std::ssize(marks);
  const std::ptrdiff_t from = current != marks.end() ? current - marks.begin()
                              : direction < 0        ? 0
                                                     : -1;
  const PaneMark next = marks[static_cast<std::size_t>((from + direction + count) % count)];
  choose_mark(next);
  frame(state_.on_ruler(next), 0.7);
}

void TimelineView::edit_mark() {
  if (!current_mark_) return;
  constexpr int kWidth = 340;
  const double x = std::min(state_.x_of(static_cast<double>(state_.on_ruler(*current_mark_).begin)),
                            state_.size.width() - kWidth);
  note_field_->setGeometry(qRound(std::max(x, TimelineState::kGutter)),
                           qRound(state_.ruler_bottom()) - 1, kWidth,
                           qRound(TimelineState::kMarksHeight) + 1);
  note_field_->setText(qt(current_mark_->mark.note));
  note_field_->selectAll();
  note_field_->show();
  note_field_->setFocus();
  edits_note_ = true;
}

void TimelineView::end_note(bool keep) {
  if (!std::exchange(edits_note_, false)) return;
  if (note_field_->hasFocus()) setFocus();
  note_field_->hide();
  if (!keep || !current_mark_ || !note_field_->isModified()) return;
  MarkBook& book = state_.panes[current_mark_->pane].scene->marks();
  book.remove(current_mark_->mark);
  current_mark_->mark.note = note_field_->text().trimmed().toStdString();
  book.add(current_mark_->mark);
  read_marks();
  emit marks_changed();
}

void TimelineView::remove_mark() {
  end_note(false);
  if (!current_mark_) return;
  state_.panes[current_mark_->pane].scene->marks().remove(current_mark_->mark);
  read_marks();
  emit marks_changed();
}

// Only the note's field is watched. It keeps Esc from the window, which would clear the selection,
// and puts the note in its mark before a shortcut such as Save acts.
bool TimelineView::eventFilter(QObject* /*watched*/, QEvent* event) {
  if (event->type() == QEvent::FocusOut &&
      static_cast<QFocusEvent*>(event)->reason() != Qt::PopupFocusReason)
    end_note(true);
  if (event->type() != QEvent::ShortcutOverride && event->type() != QEvent::KeyPress) return false;
  const auto* key = static_cast<QKeyEvent*>(event);
  if (key->matches(QKeySequence::Save) || key->matches(QKeySequence::Close) ||
      (key->key() == Qt::Key_Q && key->modifiers() == Qt::ControlModifier))
    end_note(true);
  const bool is_enter = key->key() == Qt::Key_Return || key->key() == Qt::Key_Enter;
  if (!is_enter && key->key() != Qt::Key_Escape) return false;
  if (event->type() == QEvent::KeyPress) end_note(is_enter);
  event->accept();
  return true;
}

}  // namespace warpsight

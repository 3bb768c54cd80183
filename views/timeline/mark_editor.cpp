#include "views/timeline/mark_editor.h"

#include <QKeyEvent>
#include <QLineEdit>
#include <algorithm>
#include <utility>

#include "views/common/qt_text.h"
#include "views/common/widgets.h"

namespace warpsight {

MarkEditor::MarkEditor(TimelineState& state, Viewport& viewport, Selection& selection,
                       QWidget* view)
    : state_(state), viewport_(viewport), selection_(selection), note_field_(new QLineEdit(view)) {
  note_field_->setObjectName("mark_note");
  note_field_->setPlaceholderText(tr("A note, then Enter"));
  note_field_->setAccessibleName(tr("The mark's note"));
  note_field_->installEventFilter(this);
  note_field_->hide();
  set_look(note_field_, "slim");
}

void MarkEditor::read() {
  state_.marks.clear();
  for (std::size_t pane = 0; pane < state_.panes.size(); ++pane) {
    for (const Mark& mark : state_.panes[pane].scene->marks().all())
      state_.marks.push_back({pane, mark});
  }
  std::ranges::stable_sort(state_.marks, {},
                           [this](const PaneMark& placed) { return state_.on_ruler(placed); });
  if (current_ && std::ranges::count(state_.marks, *current_) == 0) current_.reset();
}

void MarkEditor::add() {
  if (state_.panes.empty() || state_.shows_sketch()) return;
  end_note(true);
  const bool is_of_event = state_.selected && !state_.range;
  const std::size_t index = is_of_event ? state_.selected->pane : state_.main_pane;
  const Pane& pane = state_.panes[index];
  const Nanos moment = state_.time_at(pane, state_.focus_x());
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
  current_ = PaneMark{index, mark};
  read();
  emit changed();
  edit();
}

void MarkEditor::choose(const PaneMark& placed) {
  current_ = placed;
  const Interval time = state_.on_ruler(placed);
  time.length() > 0 ? selection_.select_range(time) : selection_.clear_range();
}

void MarkEditor::go_to_next(int direction) {
  const std::vector<PaneMark>& marks = state_.marks;
  if (marks.empty()) return;
  const auto current = current_ ? std::ranges::find(marks, *current_) : marks.end();
  const std::ptrdiff_t count = std::ssize(marks);
  const std::ptrdiff_t from = current != marks.end() ? current - marks.begin()
                              : direction < 0        ? 0
                                                     : -1;
  const PaneMark next = marks[static_cast<std::size_t>((from + direction + count) % count)];
  choose(next);
  viewport_.frame(state_.on_ruler(next), 0.7);
}

void MarkEditor::edit() {
  if (!current_ || state_.shows_sketch()) return;
  constexpr int kWidth = 340;
  const double x = std::min(state_.x_of(static_cast<double>(state_.on_ruler(*current_).begin)),
                            state_.size.width() - kWidth);
  note_field_->setGeometry(qRound(std::max(x, TimelineState::kGutter)),
                           qRound(state_.ruler_bottom()) - 1, kWidth,
                           qRound(TimelineState::kMarksHeight) + 1);
  note_field_->setText(qt(current_->mark.note));
  note_field_->selectAll();
  note_field_->show();
  note_field_->setFocus();
  edits_note_ = true;
}

void MarkEditor::end_note(bool keep) {
  if (!std::exchange(edits_note_, false)) return;
  if (note_field_->hasFocus()) note_field_->parentWidget()->setFocus();
  note_field_->hide();
  if (!keep || !current_ || !note_field_->isModified()) return;
  MarkBook& book = state_.panes[current_->pane].scene->marks();
  book.remove(current_->mark);
  current_->mark.note = note_field_->text().trimmed().toStdString();
  book.add(current_->mark);
  read();
  emit changed();
}

void MarkEditor::remove() {
  end_note(false);
  if (!current_ || state_.shows_sketch()) return;
  state_.panes[current_->pane].scene->marks().remove(current_->mark);
  read();
  emit changed();
}

// Only the note's field is watched. It keeps Esc from the window, which would clear the selection,
// and puts the note in its mark before a shortcut such as Save acts.
bool MarkEditor::eventFilter(QObject* /*watched*/, QEvent* event) {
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

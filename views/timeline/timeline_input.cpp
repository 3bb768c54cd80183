// How TimelineView answers the mouse and the keys.

#include <QGuiApplication>
#include <QKeyEvent>
#include <QScrollBar>
#include <QToolTip>
#include <algorithm>
#include <cmath>

#include "views/common/qt_text.h"
#include "views/timeline/arrangement.h"
#include "views/timeline/timeline_view.h"
#include "views/timeline/tooltip.h"

namespace warpsight {
namespace {

constexpr double kWheelNotch = 120;
constexpr double kGutter = TimelineState::kGutter;
constexpr double kSlack = 4;  // How far a hand may miss, in pixels.

}  // namespace

bool TimelineView::event(QEvent* event) {
  if (event->type() == QEvent::NativeGesture) {
    const auto* gesture = static_cast<QNativeGestureEvent*>(event);
    if (gesture->gestureType() == Qt::ZoomNativeGesture)
      zoom_at(gesture->position().x(), std::exp(gesture->value()));
    return true;
  }
  if (event->type() != QEvent::ToolTip) return QWidget::event(event);
  const auto* help = static_cast<QHelpEvent*>(event);
  const QString text = tooltip_at(state_, help->pos());
  QToolTip::showText(help->globalPos(), text.isEmpty() ? text : plain_tooltip(text), this,
                     QRect(help->pos() - QPoint(2, 2), QSize(5, 5)));
  return true;
}

std::optional<Nanos> TimelineView::far_end_of_range(QPointF point) const {
  if (!state_.range || point.y() < state_.strip_height() || point.x() < kGutter)
    return std::nullopt;
  const auto is_at = [&](Nanos time) {
    return std::abs(state_.x_of(static_cast<double>(time)) - point.x()) <= kSlack;
  };
  if (is_at(state_.range->end)) return state_.range->begin;
  if (is_at(state_.range->begin)) return state_.range->end;
  return std::nullopt;
}

void TimelineView::hover() {
  std::optional<Hit> hit;
  std::optional<std::size_t> name;
  const bool is_free =
      pointer_ && !state_.panes.empty() && (drag_ == Drag::None || drag_ == Drag::Click);
  if (is_free) hit = state_.hit_at(*pointer_);
  if (is_free && pointer_->x() < kGutter) name = state_.row_at(pointer_->y());
  if (is_free) far_end_of_range(*pointer_) ? setCursor(Qt::SizeHorCursor) : unsetCursor();
  if (hit == state_.hovered && name == state_.hovered_name) return;
  state_.hovered = hit;
  state_.hovered_name = name;
  canvas_->update();
}

void TimelineView::mousePressEvent(QMouseEvent* event) {
  if (state_.panes.empty()) return;
  pointer_ = pressed_at_ = event->position();
  pressed_time_ = state_.time_at(pressed_at_.x());
  if (event->button() == Qt::BackButton) return go_through_history(-1);
  if (event->button() == Qt::ForwardButton) return go_through_history(1);
  if (event->button() == Qt::RightButton) return;
  const bool pans =
      event->button() == Qt::MiddleButton || event->modifiers().testFlag(Qt::ShiftModifier);
  drag_ = pans ? Drag::Pan : Drag::Click;
}

TimelineView::Drag TimelineView::drag_from(QPointF point) {
  if (point.x() < kGutter) {
    const std::optional<std::size_t> index = state_.row_at(point.y());
    dragged_row_ = index.value_or(0);
    return index && !state_.stack.is_pair ? Drag::MoveRow : Drag::None;
  }
  if (point.y() < state_.strip_height()) {
    pressed_time_ = state_.strip_time_at(point.x());
    const bool is_on_box = state_.span < static_cast<double>(state_.extent().length()) &&
                           point.x() >= state_.strip_x_of(state_.begin) - kSlack &&
                           point.x() <= state_.strip_x_of(state_.begin + state_.span) + kSlack;
    if (is_on_box) pressed_time_ -= state_.begin;
    return is_on_box ? Drag::StripPan : Drag::StripZoom;
  }
  if (const std::optional<Nanos> fixed_end = far_end_of_range(point)) {
    pressed_time_ = static_cast<double>(*fixed_end);
    return Drag::Range;
  }
  return point.y() < state_.header_height() ? Drag::Pan : Drag::Range;
}

void TimelineView::drag_to(QPointF point) {
  const auto from_press_to = [this](double time) {
    const Nanos begin = std::llround(std::min(time, pressed_time_));
    return Interval{begin, std::max<Nanos>(begin + 1, std::llround(std::max(time, pressed_time_)))};
  };
  if (drag_ == Drag::StripPan) {
    show_time(state_.strip_time_at(point.x()) - pressed_time_, state_.span);
  } else if (drag_ == Drag::StripZoom) {
    state_.strip_drag = from_press_to(state_.strip_time_at(point.x()));
  } else if (drag_ == Drag::Pan) {
    setCursor(Qt::ClosedHandCursor);
    show_time(state_.begin + pressed_time_ - state_.time_at(point.x()), state_.span);
    scroll_bar_->setValue(scroll_bar_->value() + qRound(pressed_at_.y() - point.y()));
    pressed_at_ = point;
  } else if (drag_ == Drag::Range) {
    state_.range =
        from_press_to(state_.time_at(std::clamp(point.x(), kGutter, state_.size.width())));
  } else if (drag_ == Drag::MoveRow) {
    setCursor(Qt::ClosedHandCursor);
    const std::size_t peer = drop_target(point.y());
    double y = state_.y_of(state_.rows[peer]);
    const bool goes_down = state_.rows[peer].top > state_.rows[dragged_row_].top;
    for (std::size_t i = peer, end = end_of_block(state_.rows, peer); goes_down && i < end; ++i)
      y += i == peer || state_.rows[i].pin == 0 ? state_.rows[i].height : 0;
    state_.drop_line = y;
  }
  canvas_->update();
}

void TimelineView::mouseMoveEvent(QMouseEvent* event) {
  pointer_ = event->position();
  // Along the tracks, only a sideways move makes a range of a click.
  const QPointF moved = *pointer_ - pressed_at_;
  if (drag_ == Drag::Click && std::abs(pressed_at_.x() < kGutter ? moved.y() : moved.x()) > kSlack)
    drag_ = drag_from(pressed_at_);
  if (drag_ != Drag::None && drag_ != Drag::Click) drag_to(*pointer_);
  hover();
}

void TimelineView::mouseReleaseEvent(QMouseEvent* event) {
  const Drag drag = std::exchange(drag_, Drag::None);
  unsetCursor();
  state_.drop_line.reset();
  const std::optional<Interval> boxed = std::exchange(state_.strip_drag, {});
  if (drag == Drag::Click) click(pressed_at_);
  if (drag == Drag::Range && state_.range) select_range(*state_.range);
  if (drag == Drag::StripZoom && boxed) frame(*boxed, 1);
  if (drag == Drag::MoveRow) drop_row(dragged_row_, drop_target(event->position().y()));
  hover();
}

void TimelineView::click_row_name(std::size_t index, QPointF point) {
  Row& row = state_.rows[index];
  if (!row.is_group() && !state_.stack.is_pair && point.x() >= kGutter - TimelineState::kPinWidth)
    return pin_row(index);
  if (row.can_toggle) row.set_open(!row.is_expanded());
  rearrange();
}

void TimelineView::click(QPointF point) {
  if (const PaneMark* placed = state_.mark_at(point)) return choose_mark(*placed);
  if (point.y() < state_.strip_height() && point.x() >= kGutter)
    return show_time(state_.strip_time_at(point.x()) - state_.span / 2, state_.span);
  if (point.y() < state_.header_height()) return;
  const auto index = state_.row_at(point.y());
  if (index && (point.x() < kGutter || state_.rows[*index].is_group()))
    return click_row_name(*index, point);
  current_mark_.reset();
  const std::optional<Pick> pick = state_.pick_at(point);
  if (!pick) clear_range();
  select(pick);
  if (pick || !index) return;
  const Row& row = state_.rows[*index];
  const Pane& pane = state_.panes[row.pane];
  const Timeline& timeline = pane.scene->timeline();
  const Nanos time = state_.time_at(pane, point.x());
  if (row.type == Row::Type::Busy) emit gpu_clicked(row.pane, id_at<ProcessId>(row.subject), time);
  if (row.type == Row::Type::Track && timeline.track(row.track()).role == TrackRole::Stream)
    emit gpu_clicked(row.pane, timeline.thread(timeline.track(row.track())).process, time);
  if (row.type == Row::Type::Track && timeline.track(row.track()).role == TrackRole::Host)
    emit host_clicked(row.pane, timeline.track(row.track()).thread, time);
}

void TimelineView::mouseDoubleClickEvent(QMouseEvent* event) {
  const QPointF point = event->position();
  if (state_.panes.empty() || event->button() != Qt::LeftButton) return mousePressEvent(event);
  drag_ = Drag::None;
  if (const PaneMark* placed = state_.mark_at(point)) {
    current_mark_ = *placed;
    return edit_mark();
  }
  if (const Step* step = state_.step_at(point)) {
    select_range(state_.panes[state_.main_pane].on_ruler(step->window));
    return focus_selection();
  }
  const std::optional<Hit> hit = state_.hit_at(point);
  if (!hit) return mousePressEvent(event);
  clear_range();
  select(hit->pick);
  frame(state_.panes[hit->pick.pane].on_ruler(hit->time), 0.6);
}

void TimelineView::leaveEvent(QEvent* /*event*/) {
  pointer_.reset();
  hover();
}

void TimelineView::wheelEvent(QWheelEvent* event) {
  const QPointF notches = QPointF(event->angleDelta()) / kWheelNotch;
  if (event->modifiers().testFlag(Qt::ControlModifier)) {
    zoom_at(std::max(event->position().x(), TimelineState::kGutter),
            std::pow(kZoomStep, notches.y()));
  } else if (event->modifiers().testFlag(Qt::ShiftModifier)) {
    pan(-kPanStep * (notches.x() + notches.y()));
  } else {
    // A trackpad says how far the fingers went, but not reliably under X11.
    const bool in_pixels =
        !event->pixelDelta().isNull() && QGuiApplication::platformName() != "xcb";
    const double width = state_.tracks_area().width();
    const QPointF pixels =
        in_pixels ? event->pixelDelta()
                  : QPointF(notches.x() * kPanStep * width, notches.y() * 3 * Row::kLaneHeight);
    pan(-pixels.x() / width);
    scroll_bar_->setValue(scroll_bar_->value() - qRound(pixels.y()));
  }
}

// Letters reach the timeline as the window's shortcuts, so that they work without a click on it.
void TimelineView::keyPressEvent(QKeyEvent* event) {
  switch (event->key()) {
    case Qt::Key_Left:
      return pan(-kPanStep);
    case Qt::Key_Right:
      return pan(kPanStep);
    case Qt::Key_Up:
      return scroll_bar_->triggerAction(QScrollBar::SliderSingleStepSub);
    case Qt::Key_Down:
      return scroll_bar_->triggerAction(QScrollBar::SliderSingleStepAdd);
    case Qt::Key_PageUp:
      return scroll_bar_->triggerAction(QScrollBar::SliderPageStepSub);
    case Qt::Key_PageDown:
      return scroll_bar_->triggerAction(QScrollBar::SliderPageStepAdd);
    default:
      QWidget::keyPressEvent(event);
  }
}

}  // namespace warpsight

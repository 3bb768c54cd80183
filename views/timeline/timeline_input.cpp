// How TimelineView answers the mouse and the keys.

#include <QKeyEvent>
#include <QScrollBar>
#include <QToolTip>
#include <algorithm>
#include <cmath>

#include "analysis/units.h"
#include "views/qt_text.h"
#include "views/timeline/timeline_view.h"

namespace warpsight {
namespace {

constexpr double kWheelNotch = 120;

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
  const QString text = tooltip_at(help->pos());
  QToolTip::showText(help->globalPos(), text.isEmpty() ? text : plain_tooltip(text), this,
                     QRect(help->pos() - QPoint(2, 2), QSize(5, 5)));
  return true;
}

QString TimelineView::tooltip_at(QPointF point) const {
  if (const auto pick = state_.pick_at(point)) {
    const Scene& scene = *state_.panes[pick->pane].scene;
    const Timeline& timeline = scene.timeline();
    const std::string length = timeline.has_flag(pick->event, kInstant)
                                   ? "instant"
                                   : format_duration(timeline.duration(pick->event));
    return one_line(scene.label(pick->event)) +
           qt("\n" + length + " · " + std::string(kind_name(timeline.kind(pick->event))));
  }
  const auto index = state_.row_at(point.y());
  if (!index) return {};
  const Row& row = state_.rows[*index];
  if (point.x() < TimelineState::kGutter) return (row.name + " " + row.note).trimmed();
  if (row.type != Row::Type::Counter) return {};
  const Pane& pane = state_.panes[row.pane];
  const auto& samples = pane.scene->timeline().counters[row.subject].samples;
  const auto next = std::ranges::upper_bound(samples, state_.time_at(pane, point.x()), {},
                                             &Counter::Sample::time);
  return next == samples.begin() ? QString()
                                 : row.name + ": " + QString::number((next - 1)->value, 'g', 12);
}

void TimelineView::mousePressEvent(QMouseEvent* event) {
  pressed_at_ = event->position();
  pressed_time_ = state_.time_at(pressed_at_.x());
  const bool is_left = event->button() == Qt::LeftButton;
  const bool over_time = pressed_at_.x() >= TimelineState::kGutter;
  if (is_left && over_time && pressed_at_.y() < state_.strip_height()) {
    drag_ = Drag::Strip;
    mouseMoveEvent(event);
  } else if (!is_left || event->modifiers().testFlag(Qt::ShiftModifier) ||
             (over_time && pressed_at_.y() < state_.header_height())) {
    drag_ = Drag::Pan;
    setCursor(Qt::ClosedHandCursor);
  } else {
    drag_ = Drag::Click;
  }
}

void TimelineView::mouseMoveEvent(QMouseEvent* event) {
  const QPointF point = event->position();
  pointer_ = point;
  if (drag_ == Drag::Click && pressed_at_.x() >= TimelineState::kGutter &&
      std::abs(point.x() - pressed_at_.x()) > 4)
    drag_ = Drag::Range;
  if (drag_ == Drag::Strip) {
    const double share = (point.x() - TimelineState::kGutter) / state_.tracks_area().width();
    show_time(share * static_cast<double>(state_.extent().length()) - state_.span / 2, state_.span);
  } else if (drag_ == Drag::Pan) {
    show_time(state_.begin + pressed_time_ - state_.time_at(point.x()), state_.span);
    scroll_bar_->setValue(scroll_bar_->value() + qRound(pressed_at_.y() - point.y()));
    pressed_at_ = point;
  } else if (drag_ == Drag::Range) {
    const double time =
        state_.time_at(std::clamp(point.x(), TimelineState::kGutter, state_.size.width()));
    state_.range = Interval{std::llround(std::min(time, pressed_time_)),
                            std::llround(std::max(time, pressed_time_)) + 1};
    canvas_->update();
  }
}

void TimelineView::mouseReleaseEvent(QMouseEvent* event) {
  const Drag drag = std::exchange(drag_, Drag::None);
  unsetCursor();
  if (drag == Drag::Click) click(event->position());
  if (drag == Drag::Range) emit range_changed();
}

void TimelineView::click(QPointF point) {
  const auto index = state_.row_at(point.y());
  if (index &&
      (point.x() < TimelineState::kGutter || state_.rows[*index].type == Row::Type::Group)) {
    Row& row = state_.rows[*index];
    if (row.can_toggle) row.is_open = !row.is_open;
    return restack();
  }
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
}

void TimelineView::mouseDoubleClickEvent(QMouseEvent* event) {
  const std::optional<Pick> pick = state_.pick_at(event->position());
  if (!pick) return mousePressEvent(event);
  clear_range();
  select(pick);
  focus_selection();
}

void TimelineView::leaveEvent(QEvent* /*event*/) {
  pointer_.reset();
}

void TimelineView::wheelEvent(QWheelEvent* event) {
  const QPointF notches = QPointF(event->angleDelta()) / kWheelNotch;
  if (event->modifiers().testFlag(Qt::ControlModifier)) {
    zoom_at(std::max(event->position().x(), TimelineState::kGutter),
            std::pow(kZoomStep, notches.y()));
  } else if (event->modifiers().testFlag(Qt::ShiftModifier)) {
    pan(-kPanStep * (notches.x() + notches.y()));
  } else {
    pan(-kPanStep * notches.x());
    scroll_bar_->setValue(scroll_bar_->value() - qRound(notches.y() * 3 * Row::kLaneHeight));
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

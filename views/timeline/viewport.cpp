#include "views/timeline/viewport.h"

#include <algorithm>

namespace warpsight {

Viewport::Viewport(TimelineState& state, QWidget* view)
    : state_(state), scroll_bar_(new QScrollBar(Qt::Vertical, view)) {
  scroll_bar_->setCursor(Qt::ArrowCursor);
  scroll_bar_->setSingleStep(static_cast<int>(Row::kLaneHeight));
  connect(scroll_bar_, &QScrollBar::valueChanged, this, [this](int value) {
    state_.scroll_to(value);
    emit moved();
  });
}

void Viewport::reset() {
  scroll_bar_->setValue(0);
  keep_whole();
}

void Viewport::keep_whole() {
  fit_all();
  has_moved_ = false;
}

void Viewport::scroll_by(double pixels) {
  scroll_bar_->setValue(scroll_bar_->value() + qRound(pixels));
}

// Set-up can take most of a recording, and is seldom what the user came to see.
void Viewport::show_steady_steps() {
  if (has_moved_) return;
  std::optional<Interval> shown;
  for (const Pane& pane : state_.panes) {
    const Steps& steps = pane.steps();
    std::optional<Interval> steady = steps.steady_extent();
    if (!steady) return;
    // The host may have begun the first of them well before the GPU did.
    const Nanos entered = std::ranges::find_if(steps.all, &Step::is_steady)->span.begin;
    if (steady->begin - entered < steady->length() / 2) steady->begin = entered;
    const Interval time = pane.on_ruler(*steady);
    shown = Interval{std::min(time.begin, shown.value_or(time).begin),
                     std::max(time.end, shown.value_or(time).end)};
  }
  if (shown->length() < state_.extent().length() / 10 * 9) frame(*shown, 0.98);
}

void Viewport::frame_time(std::size_t pane, Interval time) {
  frame(state_.panes[pane].on_ruler(time), 0.7);
}

void Viewport::show_time(double begin, double span) {
  state_.show_time(begin, span);
  has_moved_ = true;
  emit moved();
}

void Viewport::zoom_at(double x, double factor) {
  const double anchor = state_.time_at(x);
  const double share = (anchor - state_.begin) / state_.span;
  state_.show_time(state_.begin, state_.span / factor);
  show_time(anchor - share * state_.span, state_.span);
}

void Viewport::pan(double share_of_width) {
  show_time(state_.begin + share_of_width * state_.span, state_.span);
}

void Viewport::frame(Interval time, double share_of_width) {
  const auto length = static_cast<double>(time.length());
  state_.show_time(0, length > 0 ? length / share_of_width : state_.span);
  show_time(static_cast<double>(time.begin) + (length - state_.span) / 2, state_.span);
}

void Viewport::fit_all() {
  frame(state_.extent(), 1);
}

}  // namespace warpsight

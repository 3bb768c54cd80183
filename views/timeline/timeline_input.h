#pragma once

#include <cstdint>

#include "views/timeline/timeline_view.h"

namespace warpsight {

// Turns the mouse, the wheel and the arrow keys into calls of a timeline's parts. Letters come as
// the window's shortcuts instead, so that they work without a click on the timeline.
class TimelineInput : public QObject {
 public:
  TimelineInput(TimelineView& view, TimelineState& state);

 protected:
  bool eventFilter(QObject* watched, QEvent* event) override;

 private:
  // A press is a Click until the pointer has moved a few pixels.
  enum class Drag : std::uint8_t { None, Click, Range, Pan, StripZoom, StripPan, MoveRow };

  void press(const QMouseEvent& event);
  void move(QPointF point);
  void release(QPointF point);
  void click(QPointF point);
  void double_click(const QMouseEvent& event);
  void turn_wheel(const QWheelEvent& event);
  bool press_key(int key);
  Drag drag_from(QPointF point);
  void drag_to(QPointF point);
  void set_drag(Drag drag);

  TimelineView& view_;
  TimelineState& state_;
  Drag drag_ = Drag::None;
  QPointF pressed_at_;
  double pressed_time_ = 0;
  std::size_t dragged_row_ = 0;
};

}  // namespace warpsight

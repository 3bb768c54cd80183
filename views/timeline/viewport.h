#pragma once

#include <QScrollBar>

#include "views/timeline/timeline_state.h"

namespace warpsight {

// Which time and which rows of a timeline are in view.
class Viewport : public QObject {
  Q_OBJECT

 public:
  // Of one press of a key or one notch of the wheel.
  static constexpr double kZoomStep = 1.4;
  static constexpr double kPanStep = 0.12;

  Viewport(TimelineState& state, QWidget* view);

  // Times are on the ruler, but for frame_time()'s, which is a pane's own.
  void show_time(double begin, double span);
  void frame(Interval time, double share_of_width);
  void frame_time(std::size_t pane, Interval time);
  void fit_all();
  void zoom(double factor) { zoom_at(state_.focus_x(), factor); }
  void zoom_at(double x, double factor);
  void pan(double share_of_width);
  // Shows the whole of new runs, from the top.
  void reset();
  // As fit_all(), but it does not count as a move.
  void keep_whole();
  bool has_moved() const { return has_moved_; }
  // Does nothing until every pane has steps, or once the view has been moved.
  void show_steady_steps();

  void scroll_by(double pixels);
  QScrollBar& scroll_bar() const { return *scroll_bar_; }

 signals:
  void moved();

 private:
  TimelineState& state_;
  QScrollBar* scroll_bar_;
  bool has_moved_ = false;
};

}  // namespace warpsight

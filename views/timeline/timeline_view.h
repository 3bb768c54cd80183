#pragma once

#include <QWidget>
#include <cstdint>
#include <span>

#include "views/timeline/canvas.h"
#include "views/timeline/timeline_state.h"

class QScrollBar;

namespace warpsight {

struct Job;

// A timeline of one run, of two on one scale, or of a job's ranks. It turns the mouse and the keys
// into changes of its state; layout and a canvas turn the state into pixels.
class TimelineView : public QWidget {
  Q_OBJECT

 public:
  // Of one press of a key or one notch of the wheel.
  static constexpr double kZoomStep = 1.4;
  static constexpr double kPanStep = 0.12;

  explicit TimelineView(Renderer renderer);

  void show_run(const ScenePtr& scene);
  void show_pair(const ScenePtr& before, const ScenePtr& after);
  // `job` is that of the runs of `ranks`, in their order.
  void show_job(const std::vector<ScenePtr>& ranks, const Job& job);
  void clear();
  // Puts the starts of two spans at the ruler's zero, and fits the longer.
  void align(Interval before, Interval after);
  void set_ribbons(std::vector<Ribbon> ribbons, const QString& title, const QString& note);
  // Fades all other events. An empty list ends that.
  void highlight(std::size_t pane, std::span<const EventId> events);

  void select(std::optional<Pick> pick);
  // Selects an event, and brings it into view at a size that can be seen.
  void reveal(Pick pick);
  // Opens its row and scrolls to it, and leaves the time in view alone.
  void scroll_to(Pick pick);
  void clear_range();
  // Shades a time of one run until the selection changes.
  void mark_time(std::size_t pane, Interval time);
  // Fits a time of one run into view, with some room on either side.
  void frame_time(std::size_t pane, Interval time);

  void zoom(double factor);
  void pan(double share_of_width);
  void fit_all();
  void focus_selection();
  void select_neighbour(int direction);

  const TimelineState& state() const { return state_; }
  // The height at which all rows show.
  int full_height() const;

 signals:
  void selection_changed();
  void range_changed();
  // A click on a GPU's row that hit no event. `time` is the run's own.
  void gpu_clicked(std::size_t pane, warpsight::ProcessId gpu, warpsight::Nanos time);

 protected:
  bool event(QEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
  void mouseDoubleClickEvent(QMouseEvent* event) override;
  void leaveEvent(QEvent* event) override;
  void wheelEvent(QWheelEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;

 private:
  enum class Drag : std::uint8_t { None, Click, Range, Pan, Strip };

  void reset(std::vector<Pane> panes, std::vector<Row> rows);
  void restack();
  void show_time(double begin, double span);
  void zoom_at(double x, double factor);
  void frame(Interval time, double share_of_width);
  void click(QPointF point);
  QString tooltip_at(QPointF point) const;

  TimelineState state_;
  QWidget* canvas_;
  QScrollBar* scroll_bar_;
  Drag drag_ = Drag::None;
  QPointF pressed_at_;
  double pressed_time_ = 0;
  std::optional<QPointF> pointer_;
};

}  // namespace warpsight

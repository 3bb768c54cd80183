#pragma once

#include <QWidget>
#include <cstdint>
#include <span>

#include "views/timeline/canvas.h"
#include "views/timeline/history.h"
#include "views/timeline/timeline_state.h"

class QLineEdit;
class QMenu;
class QScrollBar;

namespace warpsight {

struct Job;
class TrackFilter;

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
  // Steps come after the first picture. The view goes to the steady ones, unless it has been moved.
  void use_steps(const Scene& scene, std::shared_ptr<const Steps> steps);
  // Chooses the rank that the strip shows, and that gets new marks.
  void set_main_pane(std::size_t pane);
  // Puts the starts of two spans at the ruler's zero, and fits the longer.
  void align(Interval before, Interval after);
  void set_ribbons(std::vector<Ribbon> ribbons, const QString& title, const QString& note);
  // Fades all other events. An empty list ends that.
  void highlight(std::size_t pane, std::span<const EventId> events);
  // The same for what a search found. Null ends that.
  void show_matches(std::shared_ptr<const Matches> matches);

  // The selection: timeline_selection.cpp.
  void select(std::optional<Pick> pick);
  // Selects an event, and brings it into view at a size that can be seen.
  void reveal(Pick pick);
  // Opens its row and scrolls to it, and leaves the time in view alone.
  void scroll_to(Pick pick);
  // `time` is on the ruler.
  void select_range(Interval time);
  void select_time_of_event();
  void clear_range();
  // Shades a time of one run until the selection changes.
  void mark_time(std::size_t pane, Interval time);
  // Each goes back with -1, and on with 1.
  void select_neighbour(int direction);
  void select_relative(int direction);  // The caller, or the first call.
  void follow_arrow(int direction);
  void select_step(int direction);
  void go_through_history(int direction);

  // Fits a time of one run into view, with some room on either side.
  void frame_time(std::size_t pane, Interval time);
  void zoom(double factor);
  void pan(double share_of_width);
  void fit_all();
  void focus_selection();

  // Marks: timeline_marks.cpp. A new one is of the range, or else of the selected event, or else of
  // the moment at the pointer.
  void add_mark();
  void go_to_mark(int direction);
  // These two take the mark that was last added, clicked or gone to.
  void edit_mark();
  void remove_mark();

  // Rows: timeline_rows.cpp.
  void open_all_tracks(bool is_open);
  void begin_track_filter();
  // These two take the row at the pointer, or else that of the selected event.
  void pin_current_row();
  void move_current_row(int direction);

  const TimelineState& state() const { return state_; }
  // The height at which all rows show.
  int full_height() const;

 signals:
  void runs_changed();
  void selection_changed();
  void range_changed();
  void marks_changed();
  void find_requested(const QString& name);
  // A click on a GPU's row that hit no event. `time` is the run's own.
  void gpu_clicked(std::size_t pane, warpsight::ProcessId gpu, warpsight::Nanos time);
  // The same for a host thread's row.
  void host_clicked(std::size_t pane, warpsight::ThreadId thread, warpsight::Nanos time);

 protected:
  bool event(QEvent* event) override;
  bool eventFilter(QObject* watched, QEvent* event) override;
  void showEvent(QShowEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
  void mouseDoubleClickEvent(QMouseEvent* event) override;
  void contextMenuEvent(QContextMenuEvent* event) override;
  void leaveEvent(QEvent* event) override;
  void wheelEvent(QWheelEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;

 private:
  // A press is a Click until the pointer has moved a few pixels.
  enum class Drag : std::uint8_t { None, Click, Range, Pan, StripZoom, StripPan, MoveRow };

  // How a run was left, for when it is shown again.
  struct Left {
    std::weak_ptr<const Scene> scene;
    std::vector<Row> rows;  // Empty unless the user arranged them.
    double begin = 0;
    double span = 1;
    int scroll = 0;
  };

  void reset(std::vector<Pane> panes, std::vector<Row> rows);
  void show_steady_steps();
  void restack();
  // After the user has changed the rows.
  void rearrange();
  // After any change of the selection or of the time in view.
  void note_place();
  void show_time(double begin, double span);
  void zoom_at(double x, double factor);
  void frame(Interval time, double share_of_width);

  Drag drag_from(QPointF point);
  void drag_to(QPointF point);
  void click(QPointF point);
  void click_row_name(std::size_t index, QPointF point);
  void hover();
  // The other end of the range, if one end is at `point`.
  std::optional<Nanos> far_end_of_range(QPointF point) const;
  void add_event_actions(QMenu& menu, Pick pick);
  void add_row_actions(QMenu& menu, std::size_t index);

  void read_marks();
  void choose_mark(const PaneMark& placed);
  void end_note(bool keep);

  void filter_tracks();
  std::optional<std::size_t> current_row() const;
  void pin_row(std::size_t index);
  void shift_row(std::size_t index, int direction);
  // The peer of the dragged row whose place it would take.
  std::size_t drop_target(double y) const;
  void drop_row(std::size_t index, std::size_t peer);

  TimelineState state_;
  History history_;
  std::vector<Left> left_;
  bool has_moved_ = false;
  bool notes_place_soon_ = false;
  bool fits_rows_ = false;  // Until the user arranges them.
  double squeezed_height_ = 0;
  QWidget* canvas_;
  QScrollBar* scroll_bar_;
  TrackFilter* track_filter_;
  QLineEdit* note_field_;
  std::optional<PaneMark> current_mark_;
  bool edits_note_ = false;
  Drag drag_ = Drag::None;
  QPointF pressed_at_;
  double pressed_time_ = 0;
  std::size_t dragged_row_ = 0;
  std::optional<QPointF> pointer_;
};

}  // namespace warpsight

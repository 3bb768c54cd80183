#pragma once

#include <deque>

#include "views/timeline/row_arrangement.h"
#include "views/timeline/viewport.h"

namespace warpsight {

// The selected event and range of a timeline, and the ways from one selection to the next.
class Selection : public QObject {
  Q_OBJECT

 public:
  Selection(TimelineState& state, Viewport& viewport, RowArrangement& rows);

  void select(std::optional<Pick> pick);
  // Selects an event, and brings it into view at a size that can be seen.
  void reveal(Pick pick);
  // Opens an event's row and scrolls to it, and leaves the time in view alone.
  void scroll_to(Pick pick);
  // Zooms to the range, or else to the shaded time, or else to the event.
  void focus();
  // Zooms to the GPU work that the selected event launched, and shades its time.
  void go_to_launched_work();

  // `time` is on the ruler.
  void select_range(Interval time, bool is_on_gpu = false);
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
  // Puts the selection and the time in view into the history, unless a drag is still changing them.
  void note_place();
  void forget_history() { history_.clear(); }

 signals:
  void event_changed();
  void range_changed();
  // After any change of the selection or of the time in view.
  void place_changed();

 private:
  // A selection, and the time that was last in view with it.
  struct Place {
    std::optional<Pick> selected;
    std::optional<Interval> range;
    bool range_is_on_gpu = false;
    std::optional<Interval> marked;
    double begin = 0;
    double span = 1;
  };

  void add_to_history();

  TimelineState& state_;
  Viewport& viewport_;
  RowArrangement& rows_;
  std::deque<Place> history_;
  std::size_t current_place_ = 0;
  bool notes_place_soon_ = false;
};

}  // namespace warpsight

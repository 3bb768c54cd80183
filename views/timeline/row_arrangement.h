#pragma once

#include <QObject>

#include "views/timeline/timeline_state.h"

namespace warpsight {

class TrackFilter;

// Opens, folds, filters, pins and moves the rows of a timeline. An index is a position in its rows.
class RowArrangement : public QObject {
  Q_OBJECT

 public:
  RowArrangement(TimelineState& state, QWidget* view);

  // For new rows, which may have been arranged by the user before.
  void reset(bool is_arranged);
  // Takes other rows of the same run, and arranges them as those that they replace.
  void replace(std::vector<Row> rows);
  bool is_arranged() const { return is_arranged_; }
  // Gives each row its place. Until the user arranges them, rows give up lanes to fit a low window.
  void restack();
  // With the lanes that were given up.
  double full_height() const { return state_.stack.height + squeezed_height_; }

  void toggle_open(std::size_t index);
  // Opens every group and track, or closes every track to one lane.
  void open_all(bool is_open);
  // Opens and unfolds whatever hides an event.
  void uncover(Pick pick);
  void toggle_library_frames();
  void begin_filter();

  // The row at the pointer, or else that of the selected event.
  std::optional<std::size_t> current() const;
  void toggle_pin(std::optional<std::size_t> index);
  // A row moves among its peers: a group among the groups, a pinned row among the pinned, and any
  // other within its group.
  void shift(std::optional<std::size_t> index, int direction);
  // The y of the line that shows where a dragged row would go.
  double drop_line(std::size_t index, double y) const;
  void drop(std::size_t index, double y) { move(index, peer_at(index, y)); }

 signals:
  // The rows must be restacked before the slot returns.
  void changed();
  void filtered();

 private:
  void note_change();
  void squeeze();
  void filter();
  std::vector<std::size_t> peers_of(std::size_t index) const;
  std::size_t peer_at(std::size_t index, double y) const;
  std::size_t end_of_block(std::size_t index) const;
  void move(std::size_t index, std::size_t peer);

  TimelineState& state_;
  std::vector<Row>& rows_;
  TrackFilter* filter_;
  bool is_arranged_ = false;
  double squeezed_height_ = 0;
};

}  // namespace warpsight

// How TimelineView opens, filters, pins and moves its rows.

#include <QScrollBar>
#include <algorithm>

#include "views/timeline/arrangement.h"
#include "views/timeline/timeline_view.h"
#include "views/timeline/track_filter.h"

namespace warpsight {

void TimelineView::open_all_tracks(bool is_open) {
  set_all_open(state_.rows, is_open);
  rearrange();
}

void TimelineView::begin_track_filter() {
  if (track_filter_->isVisible()) track_filter_->setFocus();
}

void TimelineView::filter_tracks() {
  track_filter_->apply_to(state_.rows, [this](const std::vector<bool>& kept) {
    keep_rows(state_.rows, kept);
    scroll_bar_->setValue(0);
    rearrange();
  });
}

std::optional<std::size_t> TimelineView::current_row() const {
  if (state_.stack.is_pair) return std::nullopt;
  if (state_.hovered_name) return state_.hovered_name;
  if (state_.selected) return state_.row_of(*state_.selected);
  return pointer_ ? state_.row_at(pointer_->y()) : std::nullopt;
}

void TimelineView::pin_current_row() {
  if (const auto index = current_row()) pin_row(*index);
}

void TimelineView::move_current_row(int direction) {
  if (const auto index = current_row()) shift_row(*index, direction);
}

void TimelineView::pin_row(std::size_t index) {
  toggle_pin(state_.rows, index);
  rearrange();
}

void TimelineView::shift_row(std::size_t index, int direction) {
  const std::vector<std::size_t> peers = peers_of(state_.rows, index);
  const auto own = std::ranges::find(peers, index);
  if (own == peers.end() || own == (direction < 0 ? peers.begin() : peers.end() - 1)) return;
  drop_row(index, own[direction]);
}

std::size_t TimelineView::drop_target(double y) const {
  const std::vector<std::size_t> peers = peers_of(state_.rows, dragged_row_);
  if (peers.empty()) return dragged_row_;
  const auto below = std::ranges::partition_point(
      peers, [&](std::size_t peer) { return state_.y_of(state_.rows[peer]) <= y; });
  return below == peers.begin() ? *below : *(below - 1);
}

void TimelineView::drop_row(std::size_t index, std::size_t peer) {
  move_row(state_.rows, index, peer);
  rearrange();
  if (track_filter_->is_working()) filter_tracks();  // Its answer would be by the old places.
}

}  // namespace warpsight

#include "views/timeline/row_arrangement.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "views/timeline/track_filter.h"
#include "views/timeline/track_kind.h"

namespace warpsight {
namespace {

// What a track or a group is known by in every sketch of a run.
using RowIdentity = std::tuple<std::string, std::string, std::optional<TrackRole>>;

RowIdentity identity_of(const Row& row) {
  if (!row.is_track) return {row.name.toStdString(), row.note.toStdString(), std::nullopt};
  const Timeline& timeline = row.events->times;
  const Track& track = timeline.track(row.track());
  return {timeline.process(track).key, timeline.thread(track).key, track.role};
}

}  // namespace

RowArrangement::RowArrangement(TimelineState& state, QWidget* view)
    : state_(state), rows_(state.rows), filter_(new TrackFilter(view, [this] { filter(); })) {}

void RowArrangement::reset(bool is_arranged) {
  is_arranged_ = is_arranged;
  filter_->clear();
  for (Row& row : rows_) row.is_filtered_out = false;
}

void RowArrangement::replace(std::vector<Row> rows) {
  const std::vector<Row> old = std::exchange(rows_, std::move(rows));
  if (!is_arranged_) return;
  std::map<RowIdentity, std::size_t> places;
  for (std::size_t place = 0; place < old.size(); ++place) places[identity_of(old[place])] = place;
  std::size_t found = 0;
  for (Row& row : rows_) {
    const auto place = places.find(identity_of(row));
    if (place == places.end()) continue;
    const Row& before = old[place->second];
    ++found;
    if (before.can_toggle) row.is_open = before.is_open;
    if (before.can_toggle) row.lanes_when_closed = before.lanes_when_closed;
    if (before.folded_events != nullptr) row.is_folded &= before.is_folded;
    row.is_filtered_out = before.is_filtered_out;
    row.pin = before.pin;
  }
  if (found == rows_.size() && places.size() == old.size())
    std::ranges::sort(rows_, {}, [&](const Row& row) { return places[identity_of(row)]; });
}

void RowArrangement::note_change() {
  is_arranged_ = true;
  emit changed();
}

void RowArrangement::restack() {
  state_.restack();
  squeezed_height_ = 0;
  if (!is_arranged_) squeeze();
  filter_->setVisible(state_.strip_height() > 0);
  filter_->move(6, qRound(state_.strip_height()) + 1);
}

// Takes lanes from the tallest rows until the first stream shows, or in a pair, until all rows do.
void RowArrangement::squeeze() {
  const bool is_pair = state_.stack.is_pair;
  const auto last = is_pair ? rows_.end() - 1 : std::ranges::find_if(rows_, [](const Row& row) {
    return row.has_role(TrackRole::Stream);
  });
  // Past a few dozen rows there is no hope, and no need to look.
  if (last == rows_.end() || last - rows_.begin() > 40) return;
  const std::span above(rows_.begin(), last);
  double excess = last->top + Row::kPlainHeight - state_.tracks_area().height();
  for (Row& row : above) {
    if (row.height > 0)
      excess += static_cast<double>(row.wanted_lanes() - row.shown_lanes()) * Row::kLaneHeight;
    row.lanes_that_fit = SIZE_MAX;
  }
  const auto lanes_of = [](const Row& row) { return row.height > 0 ? row.shown_lanes() : 0; };
  for (; squeezed_height_ < excess; squeezed_height_ += Row::kLaneHeight) {
    Row& tallest = *std::ranges::max_element(above.rbegin(), above.rend(), {}, lanes_of);
    if (lanes_of(tallest) <= (is_pair ? 1U : 2U)) break;
    tallest.lanes_that_fit = tallest.shown_lanes() - 1;
  }
  // The ribbons give way last, so that both sides keep their names.
  for (Row& row : above) {
    if (row.kind != &ribbon_track()) continue;
    const double lacking = excess + kRibbonHeight - row.height - squeezed_height_;
    row.least_height = std::clamp(kRibbonHeight - lacking, Row::kPlainHeight, kRibbonHeight);
  }
  state_.restack();
}

void RowArrangement::toggle_open(std::size_t index) {
  if (rows_[index].can_toggle) rows_[index].set_open(!rows_[index].is_expanded());
  note_change();
}

void RowArrangement::open_all(bool is_open) {
  for (Row& row : rows_) {
    if (!row.can_toggle || (row.is_group() && !is_open)) continue;
    row.set_open(is_open);
    if (!is_open) row.lanes_when_closed = 1;
  }
  note_change();
}

void RowArrangement::uncover(Pick pick) {
  const auto index = state_.row_of(pick);
  if (!index) return;
  Row& row = rows_[*index];
  const bool is_folded_away = row.shown_events().drawn_for(pick.event) == kNoEvent;
  if (is_folded_away) row.is_folded = false;
  const RowEvents& events = row.shown_events();
  const bool is_too_deep = events.lanes.depth_of(events.drawn_for(pick.event)) >= row.shown_lanes();
  if (!is_folded_away && !is_too_deep && row.height > 0) return;
  if (is_too_deep) row.set_open(true);
  row.is_filtered_out = false;
  rows_[row.group].is_filtered_out = false;
  rows_[row.group].is_open |= row.pin == 0;
  note_change();
}

void RowArrangement::toggle_library_frames() {
  const bool folds = std::ranges::none_of(rows_, [](const Row& row) { return row.is_folded; });
  for (Row& row : rows_) row.is_folded = folds && row.folded_events != nullptr;
  note_change();
}

void RowArrangement::begin_filter() {
  if (filter_->isVisible()) filter_->setFocus();
}

void RowArrangement::filter() {
  filter_->apply_to(rows_, [this](const std::vector<bool>& kept) {
    const bool hides_some = std::ranges::find(kept, false) != kept.end();
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      rows_[i].is_filtered_out = !kept[i];
      // What was looked for must not stay hidden in a closed group.
      rows_[i].is_open |= hides_some && kept[i] && rows_[i].is_group();
    }
    note_change();
    emit filtered();
  });
}

std::optional<std::size_t> RowArrangement::current() const {
  if (state_.stack.is_pair) return std::nullopt;
  if (state_.hovered_name) return state_.hovered_name;
  if (state_.selected) return state_.row_of(*state_.selected);
  return state_.pointer ? state_.row_at(state_.pointer->y()) : std::nullopt;
}

void RowArrangement::toggle_pin(std::optional<std::size_t> index) {
  if (!index || rows_[*index].is_group()) return;
  int& pin = rows_[*index].pin;
  pin = pin > 0 ? 0 : std::ranges::max_element(rows_, {}, &Row::pin)->pin + 1;
  note_change();
}

// In the order in which they show.
std::vector<std::size_t> RowArrangement::peers_of(std::size_t index) const {
  const Row& row = rows_[index];
  std::vector<std::size_t> peers;
  for (const std::size_t i : state_.stack.shown) {
    const Row& other = rows_[i];
    if (other.is_group() == row.is_group() && (other.pin > 0) == (row.pin > 0) &&
        (row.is_group() || row.pin > 0 || other.group == row.group))
      peers.push_back(i);
  }
  return peers;
}

std::size_t RowArrangement::peer_at(std::size_t index, double y) const {
  const std::vector<std::size_t> peers = peers_of(index);
  std::size_t found = peers.empty() ? index : peers[0];
  for (const std::size_t peer : peers) {
    if (state_.y_of(rows_[peer]) <= y) found = peer;
  }
  return found;
}

// One past the last member of a group, or one past any other row.
std::size_t RowArrangement::end_of_block(std::size_t index) const {
  std::size_t end = index + 1;
  while (rows_[index].is_group() && end < rows_.size() && !rows_[end].is_group()) ++end;
  return end;
}

void RowArrangement::shift(std::optional<std::size_t> index, int direction) {
  if (!index) return;
  const std::vector<std::size_t> peers = peers_of(*index);
  const auto own = std::ranges::find(peers, *index);
  if (own == peers.end() || own == (direction < 0 ? peers.begin() : peers.end() - 1)) return;
  move(*index, own[direction]);
}

double RowArrangement::drop_line(std::size_t index, double y) const {
  const std::size_t peer = peer_at(index, y);
  double line = state_.y_of(rows_[peer]);
  if (rows_[peer].top <= rows_[index].top) return line;
  for (std::size_t i = peer, end = end_of_block(peer); i < end; ++i)
    line += i == peer || rows_[i].pin == 0 ? rows_[i].height : 0;
  return line;
}

// Puts a row, or a group with its members, in the place of one of its peers.
void RowArrangement::move(std::size_t index, std::size_t peer) {
  const auto at = [&](std::size_t i) { return rows_.begin() + static_cast<std::ptrdiff_t>(i); };
  if (const int from = rows_[index].pin, to = rows_[peer].pin; from > 0) {
    for (Row& row : rows_) {
      if (row.pin >= std::min(from, to) && row.pin <= std::max(from, to))
        row.pin += from < to ? -1 : 1;
    }
    rows_[index].pin = to;
  } else if (peer < index) {
    std::rotate(at(peer), at(index), at(end_of_block(index)));
  } else if (peer > index) {
    std::rotate(at(index), at(end_of_block(index)), at(end_of_block(peer)));
  }
  note_change();
  if (filter_->is_working()) filter();  // Its answer would be by the old places.
}

}  // namespace warpsight

#pragma once

#include <bitset>
#include <stop_token>
#include <tuple>

#include "base/name_filter.h"
#include "views/timeline/timeline_state.h"

namespace warpsight {

// The events whose full or short name a search accepts. They stay in the order of the lanes, each
// of which is in time order, so that millions need no sorting to be counted and stepped through.
class Matches {
 public:
  static constexpr std::size_t kSpots = 2048;

  // Linear in the number of events: call it off the GUI thread. `tracks` says for each scene which
  // of its tracks have a row.
  Matches(const std::vector<ScenePtr>& scenes, const std::vector<std::vector<TrackId>>& tracks,
          const NameFilter& filter, const std::stop_token& stop = {});

  std::size_t size() const { return size_; }
  const Highlights& highlights(std::size_t pane) const { return panes_[pane]; }
  // In which of the run's equal parts some start.
  const std::bitset<kSpots>& spots(std::size_t pane) const { return panes_[pane].spots; }

  // The match after or before the selected event, or with none selected, from the left of the
  // view. It goes round at the ends.
  std::optional<Pick> next(const TimelineState& state, int direction) const;
  // Of the selected event in time order, from 1, if it is a match.
  std::optional<std::size_t> number_of_selected(const TimelineState& state) const;

 private:
  using Order = std::tuple<Nanos, std::size_t, EventId>;  // Time on the ruler, pane, event.
  struct InPane : Highlights {
    std::vector<std::size_t> lane_ends;  // In `positions`.
    std::bitset<kSpots> spots;
  };
  struct Around {
    std::size_t count_before = 0;
    bool is_match = false;
    std::optional<Order> before;
    std::optional<Order> after;
  };

  Around around(const TimelineState& state, Order place) const;

  std::vector<InPane> panes_;
  std::size_t size_ = 0;
};

}  // namespace warpsight

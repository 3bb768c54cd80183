#pragma once

#include <deque>
#include <optional>

#include "views/timeline/timeline_state.h"

namespace warpsight {

// A selection, and the time that was last in view with it.
struct Place {
  std::optional<Pick> selected;
  std::optional<Interval> range;
  std::optional<Interval> marked;
  double begin = 0;
  double span = 1;
};

// The selections so far, to go back and forward through as in a browser.
class History {
 public:
  // Zooming and panning change the current place. A new selection adds one.
  void note(const Place& place);
  // Empty at either end.
  std::optional<Place> go(int direction);

 private:
  std::deque<Place> places_;
  std::size_t current_ = 0;
};

}  // namespace warpsight

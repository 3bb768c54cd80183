#include "views/timeline/history.h"

namespace warpsight {

void History::note(const Place& place) {
  constexpr std::size_t kMostPlaces = 500;
  if (!places_.empty()) {
    Place& current = places_[current_];
    if (current.selected == place.selected && current.range == place.range &&
        current.marked == place.marked) {
      current = place;
      return;
    }
    places_.resize(current_ + 1);
  }
  places_.push_back(place);
  if (places_.size() > kMostPlaces) places_.pop_front();
  current_ = places_.size() - 1;
}

std::optional<Place> History::go(int direction) {
  if (direction < 0 ? current_ == 0 : current_ + 1 >= places_.size()) return std::nullopt;
  return places_[direction < 0 ? --current_ : ++current_];
}

}  // namespace warpsight

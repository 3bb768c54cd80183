#pragma once

#include <functional>
#include <span>
#include <vector>

#include "storage/model/ids.h"

namespace warpsight {

// The time that some activity takes, with the event behind each piece of it.
class IntervalSet {
 public:
  struct Piece {
    Interval span;
    EventId event = kNoEvent;
  };

  IntervalSet() = default;
  // Where pieces overlap, the time goes to the one that began first.
  explicit IntervalSet(std::vector<Piece> pieces);

  // In time order, and none overlaps another.
  std::span<const Piece> touching(Interval window) const;
  Nanos total() const { return covered_before_.back(); }
  // How much of `window` is covered. Logarithmic.
  Nanos within(Interval window) const;
  // The event that covers most of `window`, or kNoEvent.
  EventId largest_in(Interval window) const;

 private:
  std::vector<Piece> pieces_;
  std::vector<Nanos> covered_before_ = {0};  // For each piece, and for the end.
};

// Visits all of a window once, in time order. Each moment goes to the first of the layers that
// covers it, and what none covers is given the layer `layers.size()`. Layers before `first` are
// left out.
void visit_layers(std::span<const IntervalSet* const> layers, Interval window,
                  const std::function<void(std::size_t layer, IntervalSet::Piece)>& visitor,
                  std::size_t first = 0);

}  // namespace warpsight

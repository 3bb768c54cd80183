#include "analysis/host/interval_set.h"

#include <algorithm>
#include <tuple>

#include "analysis/index/gpu_activity.h"
#include "base/merge_runs.h"

namespace warpsight {

void visit_layers(std::span<const IntervalSet* const> layers, Interval window,
                  const std::function<void(std::size_t, IntervalSet::Piece)>& visitor,
                  std::size_t first) {
  if (window.length() <= 0) return;
  if (first == layers.size()) return visitor(first, {window});
  for (const IntervalSet::Piece& piece : layers[first]->touching(window)) {
    const Interval inside{std::max(window.begin, piece.span.begin),
                          std::min(window.end, piece.span.end)};
    visit_layers(layers, {window.begin, inside.begin}, visitor, first + 1);
    visitor(first, {inside, piece.event});
    window.begin = inside.end;
  }
  visit_layers(layers, window, visitor, first + 1);
}

IntervalSet::IntervalSet(std::vector<Piece> pieces) {
  sort_by_merging_runs(pieces.begin(), pieces.end(), [](const Piece& a, const Piece& b) {
    return std::tie(a.span.begin, b.span.end, a.event) <
           std::tie(b.span.begin, a.span.end, b.event);
  });
  for (Piece piece : pieces) {
    if (!pieces_.empty()) piece.span.begin = std::max(piece.span.begin, pieces_.back().span.end);
    if (piece.span.length() <= 0) continue;
    pieces_.push_back(piece);
    covered_before_.push_back(total() + piece.span.length());
  }
}

std::span<const IntervalSet::Piece> IntervalSet::touching(Interval window) const {
  if (window.length() <= 0) return {};
  const auto first = std::ranges::partition_point(
      pieces_, [window](const Piece& piece) { return piece.span.end <= window.begin; });
  return {first, std::partition_point(first, pieces_.end(), [window](const Piece& piece) {
            return piece.span.begin < window.end;
          })};
}

Nanos IntervalSet::within(Interval window) const {
  const std::span<const Piece> found = touching(window);
  if (found.empty()) return 0;
  const auto first = static_cast<std::size_t>(found.data() - pieces_.data());
  return covered_before_[first + found.size()] - covered_before_[first] -
         std::max<Nanos>(0, window.begin - found.front().span.begin) -
         std::max<Nanos>(0, found.back().span.end - window.end);
}

EventId IntervalSet::largest_in(Interval window) const {
  const std::span<const Piece> found = touching(window);
  const auto covered = [window](const Piece& piece) { return overlap(piece.span, window); };
  return found.empty() ? kNoEvent : std::ranges::max_element(found, {}, covered)->event;
}

}  // namespace warpsight

#include "collector/read/clock.h"

#include <algorithm>

#include "storage/model/timeline.h"

namespace warpsight::spool {
namespace {

// Between anchors that are closer, their own error would set the slope.
constexpr Nanos kLeastSpacing = 1'000'000;

Nanos within_range(std::uint64_t nanos) {
  return static_cast<Nanos>(std::min<std::uint64_t>(nanos, kMaxTime));
}

}  // namespace

void Clock::add(std::uint64_t reading, std::uint64_t nanos) {
  points_.push_back({reading, within_range(nanos)});
}

void Clock::settle() {
  std::ranges::sort(points_, {}, &Point::reading);
  const auto slope = [](const Point& from, const Point& to) {
    return static_cast<double>(to.nanos - from.nanos) /
           static_cast<double>(to.reading - from.reading);
  };
  std::vector<Point> kept;
  for (const Point& point : points_) {
    if (!kept.empty()) {
      Point& last = kept.back();
      if (point.reading == last.reading || point.nanos - last.nanos < kLeastSpacing) continue;
      last.slope = slope(last, point);
    }
    kept.push_back(point);
  }
  if (kept.size() > 1 && rate_ == Rate::Unknown) kept.back().slope = slope(kept[0], kept.back());
  points_ = std::move(kept);
}

Nanos Clock::at(std::uint64_t reading) const {
  if (points_.empty()) return within_range(reading);
  const auto after = std::ranges::upper_bound(points_, reading, {}, &Point::reading);
  const bool is_early = after == points_.begin();
  const Point& from = is_early ? *after : *(after - 1);
  const double offset = is_early
                            ? -static_cast<double>(from.reading - reading) * points_.back().slope
                            : static_cast<double>(reading - from.reading) * from.slope;
  constexpr auto kFarthest = static_cast<double>(kMaxTime);
  return std::clamp<Nanos>(
      from.nanos + static_cast<Nanos>(std::clamp(offset, -kFarthest, kFarthest)), 0, kMaxTime);
}

}  // namespace warpsight::spool

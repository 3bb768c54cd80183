#pragma once

#include <compare>
#include <cstdint>
#include <optional>

namespace warpsight {

using Nanos = std::int64_t;
// A value that the source lacks is unknown, never zero.
using MaybeNanos = std::optional<Nanos>;

// A half-open span of time.
struct Interval {
  Nanos begin = 0;
  Nanos end = 0;

  Nanos length() const { return end - begin; }
  bool contains(Nanos time) const { return time >= begin && time < end; }
  auto operator<=>(const Interval&) const = default;
};

}  // namespace warpsight

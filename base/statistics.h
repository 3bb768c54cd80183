#pragma once

#include <cstdint>
#include <vector>

#include "base/time.h"

namespace warpsight {

// How some durations are spread. All is unknown when there are none.
struct Spread {
  MaybeNanos min;
  MaybeNanos median;
  MaybeNanos p95;  // The smallest that 95 % of them do not exceed.
  MaybeNanos max;
  MaybeNanos deviation;  // The sample's standard deviation, which takes two.
};

// Keeps durations for their exact quantiles, in four bytes each unless they last for seconds.
class Durations {
 public:
  void add(Nanos duration) {
    duration <= Nanos{UINT32_MAX} ? short_.push_back(static_cast<std::uint32_t>(duration))
                                  : long_.push_back(duration);
  }
  // Takes the durations of `other`, and leaves it empty.
  void absorb(Durations& other);
  std::size_t size() const { return short_.size() + long_.size(); }

  // Takes linear time, and uses the durations up.
  Spread spread() &&;

 private:
  Nanos select(std::size_t rank, std::size_t settled);

  std::vector<std::uint32_t> short_;
  std::vector<Nanos> long_;
};

// The median, or the upper of two middle values, so that it is one that occurs. 0 if there is none.
std::int64_t median_of(std::vector<std::int64_t> values);

// The median of sorted durations, by the rule of Spread: halfway between two middle ones. `sorted`
// must not be empty.
inline Nanos median_of_sorted(const std::vector<Nanos>& sorted) {
  return (sorted[(sorted.size() - 1) / 2] + sorted[sorted.size() / 2] + 1) / 2;
}
// The mean, rounded to nearest. Empty if there is none.
MaybeNanos mean_of(const std::vector<Nanos>& values);
// `part` over `whole`, or 0 when there is no whole.
inline double share_of(std::int64_t part, std::int64_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

// `value` rounded, and held within what the type can hold.
std::int64_t saturated(double value);

}  // namespace warpsight

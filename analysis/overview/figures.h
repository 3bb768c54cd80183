#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace warpsight {

// The upper of two middle values. `values` must not be empty.
inline std::int64_t median_of(std::vector<std::int64_t> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

// 0 when there is no whole.
inline double share_of(std::int64_t part, std::int64_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

}  // namespace warpsight

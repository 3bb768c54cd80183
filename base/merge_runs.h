#pragma once

#include <algorithm>
#include <vector>

namespace warpsight {

// A stable sort that is quick on input made of long sorted runs, as profilers' buffers are. It
// merges neighbouring runs, and moves only the parts of them that overlap.
template <class Iterator, class Less>
void sort_by_merging_runs(Iterator first, Iterator last, Less less) {
  constexpr std::ptrdiff_t kShortestRun = 32;
  std::vector<Iterator> bounds = {first};
  while (bounds.back() != last) {
    const Iterator begin = bounds.back();
    Iterator end = std::is_sorted_until(begin, last, less);
    for (; end != last && end - begin < kShortestRun; ++end) {
      std::rotate(std::upper_bound(begin, end, *end, less), end, end + 1);
    }
    bounds.push_back(end);
  }
  while (bounds.size() > 2) {
    std::size_t kept = 1;
    for (std::size_t i = 2; i < bounds.size(); i += 2) {
      const Iterator middle = bounds[i - 1];
      std::inplace_merge(std::upper_bound(bounds[i - 2], middle, *middle, less), middle,
                         std::lower_bound(middle, bounds[i], *(middle - 1), less), less);
      bounds[kept++] = bounds[i];
    }
    if (bounds[kept - 1] != last) bounds[kept++] = last;
    bounds.resize(kept);
  }
}

}  // namespace warpsight

#include "analysis/steps/periodic.h"

#include <cstdint>
#include <vector>

namespace warpsight {

// Knuth-Morris-Pratt's table over the reversed sequence: a text's shortest period is its length
// less its longest border.
PeriodicTail periodic_tail(std::span<const SymbolId> sequence, std::size_t repeats) {
  const auto from_end = [sequence](std::size_t i) { return sequence[sequence.size() - 1 - i]; };
  std::vector<std::uint32_t> borders(sequence.size());
  PeriodicTail tail;
  std::uint32_t border = 0;
  for (std::size_t i = 1; i < sequence.size(); ++i) {
    while (border > 0 && from_end(i) != from_end(border)) border = borders[border - 1];
    if (from_end(i) == from_end(border)) ++border;
    borders[i] = border;
    const std::size_t period = i + 1 - border;
    if (period * repeats <= i + 1) tail = {i + 1, period};
  }
  return tail;
}

}  // namespace warpsight

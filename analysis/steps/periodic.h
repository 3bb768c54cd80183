#pragma once

#include <cstddef>
#include <span>

#include "storage/model/ids.h"

namespace warpsight {

struct PeriodicTail {
  std::size_t length = 0;
  std::size_t period = 0;  // 0 if nothing repeats often enough.
};

// The longest end of `sequence` that is one pattern at least `repeats` times over. Linear.
PeriodicTail periodic_tail(std::span<const SymbolId> sequence, std::size_t repeats);

}  // namespace warpsight

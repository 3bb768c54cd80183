#pragma once

#include <functional>
#include <span>
#include <vector>

#include "analysis/compare/change.h"
#include "analysis/compare/sequence.h"

namespace warpsight {

using Positions = BothSides<std::size_t>;

// How alike the elements at two positions are. 0 means that they must not be paired.
using Likeness = std::function<int(std::size_t before, std::size_t after)>;

// What a stretch of unpaired elements costs, however long it is. So one edit is preferred to two.
inline constexpr int kGapCost = 3;

// Pairs the elements of two lists in order. Elements with equal keys are certain to be alike.
// The work is at most about `band` comparisons for each element: longer lists are cut at runs of
// keys that occur once on each side, and what is still too long is searched near its diagonal.
std::vector<Positions> align(BothSides<std::span<const Hash>> keys, const Likeness& likeness,
                             std::size_t band);

}  // namespace warpsight

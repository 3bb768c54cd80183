#pragma once

#include <vector>

#include "analysis/compare/align.h"

namespace warpsight {

struct StepPair {
  Positions segments;
  // False for a segment that is in an earlier pair, and here only gives the other a partner.
  BothSides<bool> counts = {true, true};
};

// Pairs steps by their structure, so that training goes with training and decoding with decoding.
// Each segment of either side counts in exactly one pair. Both have steps, or neither.
std::vector<StepPair> pair_steps(const Sequence& before, const Sequence& after);

}  // namespace warpsight

#pragma once

#include "analysis/compare/equal_work.h"

namespace warpsight {

// The figures of equal work that are called slower, and that the headline of `result` does not
// account for. Largest share first.
std::vector<Comparison::Loss> other_losses(const Samples& samples, const WorkCheck& work,
                                           const Comparison& result);

}  // namespace warpsight

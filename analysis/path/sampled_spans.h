#pragma once

#include <functional>
#include <vector>

#include "analysis/dependencies/graph.h"

namespace warpsight {

// Each list is joined.
struct SampledSpans {
  std::vector<Interval> likely;
  std::vector<Interval> possible;  // As far as the nearest samples of other code.
};

// When a thread was in the function whose samples pass `is_match`.
//
// Samples are milliseconds apart, and in that time a thread launches a hundred kernels that the
// function may have nothing to do with. So the thread's events cut its time into pieces, and each
// piece goes by the samples in it, and in the same piece of the other steady steps.
SampledSpans sampled_spans(const DependencyGraph& graph, std::size_t lane,
                           const std::function<bool(const StackSample&)>& is_match);

}  // namespace warpsight

#pragma once

#include "analysis/compare/samples.h"

namespace warpsight {

// The share of a side's events that are known to be lost, in its steady steps or in all. It is 1 if
// the amount is unknown.
double lost_share(const std::vector<Sample>& side, bool in_steps);

// Whether data that a side has lost, or a duration that cannot be right, could explain `change`.
bool lost_data_explains(const Samples& samples, const MetricChange& change, bool in_steps);

std::int64_t count_of(const std::vector<Sample>& side, Trouble trouble);

}  // namespace warpsight

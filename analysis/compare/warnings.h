#pragma once

#include <vector>

#include "analysis/compare/samples.h"

namespace warpsight {

// The reasons to doubt that two sides can be compared, the gravest first.
std::vector<Comparison::Warning> comparability_warnings(const Samples& samples, bool is_unrelated);

// Whether data that a side has lost, or a duration that cannot be right, could explain `change`.
bool lost_data_explains(const Sides& sides, const MetricChange& change);

}  // namespace warpsight

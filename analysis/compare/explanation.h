#pragma once

#include <vector>

#include "analysis/compare/samples.h"

namespace warpsight {

// Splits a change in step time or wall time by what the GPUs were doing, largest part first.
// Empty unless every run has GPU work on a timeline.
std::vector<Comparison::Part> explain_change(const Samples& samples, MetricKey headline,
                                             Nanos delta);

}  // namespace warpsight

#pragma once

#include <vector>

#include "analysis/compare/samples.h"

namespace warpsight {

// Splits a change in step time or wall time by what the GPUs were doing, or with none the host,
// largest part first. Empty unless every run has a timeline, and all or none have GPU work.
std::vector<Comparison::Part> explain_change(const Samples& samples, MetricKey headline,
                                             Nanos delta);

}  // namespace warpsight

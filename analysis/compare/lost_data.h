#pragma once

#include "analysis/compare/samples.h"

namespace warpsight {

// The share of a side's events that are known to be lost, in its steady steps or in all. It is 1 if
// the amount is unknown.
double lost_share(const std::vector<Sample>& side, bool in_steps);

// Whether data that a side has lost, or a duration that cannot be right, could explain `change`.
bool lost_data_explains(const Samples& samples, const MetricChange& change, bool in_steps);

// A graph can lose some of its kernels with no other sign than a host that waits for an idle GPU.
// If the explanation shows that, it takes back the verdict on GPU time, warns, and gives true.
bool doubt_gpu_time_of_unseen_work(const Samples& samples, Comparison& result);

std::int64_t count_of(const std::vector<Sample>& side, DiagnosticCode code);

}  // namespace warpsight

#pragma once

#include <string_view>
#include <vector>

#include "storage/model/run.h"

namespace warpsight::bench {

// Simulated runs, named as SHAPE=COUNT:
//   events=N   a training loop of N events
//   ranks=N    a job of N such runs, with 250,000 events each
//   tracks=N   N threads
//   depth=N    calls that nest N deep
//   overlap=N  N kernels that all overlap
// Empty for any other text.
std::vector<RunPtr> simulate(std::string_view shape);

}  // namespace warpsight::bench

#pragma once

#include <span>
#include <stop_token>

#include "analysis/findings/overview.h"
#include "analysis/ranks/job.h"

namespace warpsight {

// Gives one run, or the ranks of `job`, their graph. It predicts what the cure of each finding
// would gain, ranks the findings by that, and picks the changes most worth making. It does nothing
// for runs whose dependencies are unknown.
void add_gains(std::span<Overview> runs, const std::optional<Job>& job,
               const std::stop_token& stop);

}  // namespace warpsight

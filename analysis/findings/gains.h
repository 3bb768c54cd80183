#pragma once

#include <span>
#include <stop_token>

#include "analysis/dependencies/graph.h"
#include "analysis/findings/overview.h"
#include "analysis/ranks/job.h"

namespace warpsight {

// The graph of one run, or of the ranks of `job`. Null if their dependencies are unknown.
std::shared_ptr<const DependencyGraph> graph_for_gains(std::vector<SteppedTrace> traces,
                                                       const std::optional<Job>& job,
                                                       const std::stop_token& stop);

// Gives runs their graph, unless that is null. It predicts what the cure of each finding would
// gain, ranks the findings by that, and picks the changes most worth making.
void add_gains(std::span<Overview> runs, const std::shared_ptr<const DependencyGraph>& graph,
               const std::stop_token& stop);

}  // namespace warpsight

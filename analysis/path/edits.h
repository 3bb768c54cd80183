#pragma once

#include <functional>

#include "analysis/path/replay.h"
#include "analysis/roofline/roofline.h"

// The changes that are not made by name. One that `is_cautious` does as well as such a change often
// does, and the other as well as it can.
namespace warpsight {

using WorkFactor = std::function<double(const Timeline&, EventId work)>;
// Scales GPU work, of one run or with none of all.
void scale_work(const DependencyGraph& graph, std::optional<std::size_t> run,
                const WorkFactor& factor_of, Edit& edit);

void make_gpu_faster(const DependencyGraph& graph, double times, bool is_cautious, Edit& edit);
// Returns whether there was anything to capture.
bool capture_in_graphs(const DependencyGraph& graph, bool is_cautious, Edit& edit);
// Returns the time that the transfers of the focus still need beside the rest, which is 0 if there
// are none.
Nanos hide_communication(const DependencyGraph& graph, bool is_cautious, Edit& edit);
// The graph must be of a job.
void remove_stragglers(const DependencyGraph& graph, Edit& edit);
// There is a roofline for each run.
void run_at_roofline(const DependencyGraph& graph, const std::vector<Roofline>& rooflines,
                     bool is_cautious, Edit& edit);

// These two change nothing in the program, but what the recording is taken to mean.
// A profiler makes each launch cost more.
void take_out_profiler(const DependencyGraph& graph, Edit& edit);
// A collective with no match may be mostly a wait for other ranks. Returns whether there is one.
bool take_out_unseen_waits(const DependencyGraph& graph, Edit& edit);

}  // namespace warpsight

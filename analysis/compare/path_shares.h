#pragma once

#include <stop_token>
#include <unordered_map>

#include "analysis/compare/samples.h"
#include "analysis/compare/sequence.h"

// Which of a comparison's changes were on the critical path.
namespace warpsight {

// The time on the critical path of one sample, by name_hash(), summed over its ranks.
struct TimesOnPath {
  std::size_t ranks = 1;
  std::unordered_map<Hash, Nanos> own;
  std::unordered_map<Hash, Nanos> gpu_of_ops;
};
using PathTimes = BothSides<TimesOnPath>;

// Of each side's first sample, if both can be known. All runs must have timelines.
std::optional<PathTimes> path_times(const Samples& samples, bool by_step,
                                    const std::stop_token& stop);

// Gives the rows of kernels, ops and host calls, and their children, their time on the path.
void add_path_times(const PathTimes& times, Comparison& result);

}  // namespace warpsight

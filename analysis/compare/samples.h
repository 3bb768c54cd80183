#pragma once

#include <vector>

#include "analysis/compare/comparison.h"

namespace warpsight {

// One execution: a single run, or the ranks of one job. Ranks are never repeats of each other.
using Sample = std::vector<AnalysedRunPtr>;

std::vector<Sample> samples_of(const std::vector<AnalysedRunPtr>& runs);

// Step time is the mean over ranks, wall time the longest, and the others are sums.
MaybeNanos value_of(const Sample& sample, MetricKey key);

// Judges a change from each sample's value. A side with an unknown value is unknown.
MetricChange judge_change(const std::vector<MaybeNanos>& before,
                          const std::vector<MaybeNanos>& after, double min_change);

// Run-to-run noise is measured from this many samples a side.
inline constexpr std::size_t kSamplesForInterval = 3;
// With fewer, only a larger change than this is called. Runs of one program differ by several
// percent.
inline constexpr double kUnmeasuredNoise = 0.10;

}  // namespace warpsight

#pragma once

#include <span>

#include "analysis/compare/change.h"

// Telling a change from noise. The run is the sample.
namespace warpsight {

// Run-to-run noise is measured from this many samples a side.
inline constexpr std::size_t kSamplesForInterval = 3;
// With fewer samples, only a larger change than this is called. Runs of one program differ by
// several percent.
inline constexpr double kUnmeasuredNoise = 0.10;

bool has_enough_samples(const MetricChange& change);

// The means of the samples, with no verdict.
MetricChange change_between(BothSides<std::vector<Nanos>> samples);

// Gives one figure its interval and verdict.
void judge(MetricChange& change, double min_change);
// Gives many figures their intervals and verdicts at once, so that at most 5 % of those called are
// expected to be false. With too few samples none is called.
void judge_together(std::span<MetricChange* const> changes, double min_change);

// The smallest relative change that these runs could have called.
double detectable_change(const MetricChange& change, double min_change);
// How many runs a side would give a verdict if the means and the noise stayed as they are. Empty if
// no practical number would.
std::optional<std::size_t> runs_needed(const MetricChange& change, double min_change);

}  // namespace warpsight

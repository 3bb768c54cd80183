#pragma once

#include <vector>

#include "analysis/compare/samples.h"

namespace warpsight {

// Stretches of a run that count alike in a figure.
struct WeightedWindows {
  double weight = 1;
  std::vector<Interval> windows;
};

// The time that a figure of steps or of wall time measures in one run of a sample: the lengths of
// the windows, times their weights, add up to it. Empty for any other figure.
std::vector<WeightedWindows> timed_windows(const SteppedRun& run, const Sample& sample,
                                           MetricKey key);

}  // namespace warpsight

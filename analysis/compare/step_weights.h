#pragma once

#include <vector>

#include "analysis/compare/samples.h"

namespace warpsight {

// A leading step that is slow counts as warm-up if it is that in another run, so that the verdict
// does not turn on which side of a threshold it fell.
void share_warm_up(Samples& samples);

// Sets the weights of each run's steps. Steady steps count alike, unless all runs say what their
// steps had to do. Then only loads that every run has count, each by its share of the before side's
// steps, so that smaller batches are no speed-up.
void weigh_steps(Samples& samples);

// Whether steps are compared by their loads.
bool have_loads(const Samples& samples);
// The least share of any run's steady time that is in steps with a weight.
double compared_share(const Samples& samples);
// Whether each load has about the same share of the steps in all runs.
bool have_one_mix(const Samples& samples);

// Stretches of a run that count alike in a figure.
struct WeightedWindows {
  double weight = 1;
  std::vector<Interval> windows;
};

// The time that a figure of steps or of wall time measures in one run of a sample: the lengths of
// the windows, times their weights, add up to it. Empty for any other figure.
std::vector<WeightedWindows> timed_windows(const SteppedRun& run, const Sample& sample,
                                           MetricKey key);

// A digest's `count` parts of those windows, times their weights. A window that cuts one of its
// stretches leaves the sums short.
std::vector<double> digested_parts(const SteppedRun& run, const std::vector<WeightedWindows>& timed,
                                   std::size_t count);

}  // namespace warpsight

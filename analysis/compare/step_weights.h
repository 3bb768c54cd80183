#pragma once

#include "analysis/compare/samples.h"

namespace warpsight {

// Sets the weights of each run's steps. Steady steps count alike, unless all runs say what their
// steps had to do. Then only loads that every run has count, each by its share of the before side's
// steps, so that smaller batches are no speed-up.
void weigh_steps(Samples& samples);

// Whether steps are compared by their loads.
bool have_loads(const Samples& samples);
// The least share of any run's steady time that is in steps with a weight.
double compared_share(const Samples& samples);
// Whether all runs have the same number of steps of each load.
bool have_one_mix(const Samples& samples);

}  // namespace warpsight

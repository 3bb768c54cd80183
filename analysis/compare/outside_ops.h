#pragma once

#include "analysis/compare/samples.h"

namespace warpsight {

// Adds to the lists of host rows the time in which nothing that has a row was running, so that they
// add up to the headline. It takes the place of the marks of steps. All runs must have timelines.
void add_time_outside_ops(const Samples& samples, Comparison& result);

}  // namespace warpsight

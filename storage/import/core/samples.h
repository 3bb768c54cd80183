#pragma once

#include <vector>

#include "storage/build/run_builder.h"

namespace warpsight {

// Adds a sample, with a note if its stack is empty.
void add_sample_of(RunBuilder& builder, const StackSample& sample);

// Adds samples whose source gives no weights. Each stands for the usual time between two samples of
// a thread, or for the time until its thread's next if that is shorter.
void add_periodic_samples(RunBuilder& builder, std::vector<StackSample> samples);

}  // namespace warpsight

#pragma once

#include <vector>

#include "analysis/compare/samples.h"

namespace warpsight {

// Sets the explanation and the late rank. It splits a change in step time or wall time by what the
// GPUs were doing, or with none the host, largest part first. It is empty unless every run has a
// timeline, and all or none have GPU work.
void explain_change(const Samples& samples, Comparison& result);

}  // namespace warpsight

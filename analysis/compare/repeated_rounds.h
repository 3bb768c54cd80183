#pragma once

#include <vector>

#include "analysis/steps/steps.h"

namespace warpsight {

// The rounds of a run with no steps, numbered from 1, if most of its ops repeat the same number of
// times. A round may be a layer, so rounds only guide the matching and give no step time.
std::vector<Step> repeated_rounds(const Timeline& timeline);

}  // namespace warpsight

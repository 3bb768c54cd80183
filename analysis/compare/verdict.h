#pragma once

#include "analysis/compare/equal_work.h"

namespace warpsight {

// Fills in the metrics, chooses the headline, and gives the verdict.
void judge_metrics(const Samples& samples, const WorkCheck& work, Comparison& result);

}  // namespace warpsight

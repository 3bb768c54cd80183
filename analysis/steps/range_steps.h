#pragma once

#include "analysis/steps/steps.h"

// Steps from the ranges that a program gives itself, with record_function or NVTX.
namespace warpsight {

// A range that calls itself a step, and holds most of the work.
Steps steps_of_named_range(const Timeline& timeline);
// Any outermost range that repeats, or a cycle of them, if nothing in the names speaks against it.
Steps steps_of_repeated_ranges(const Timeline& timeline);

}  // namespace warpsight

#pragma once

#include "analysis/steps/steps.h"

namespace warpsight {

// The steps of a run that has no marks, not timed yet. Finding none is better than taking a model's
// layers for steps, so each source needs a sign of a whole pass.
Steps guessed_steps(const Timeline& timeline);

// The sources that guessed_steps() tries and that have files of their own.

// Steps that end with Optimizer.step. Several optimizers that follow each other, or that take turns
// as those of a GAN do, make one step.
Steps optimizer_steps(const Timeline& timeline);

// Steps from a record_function or NVTX range that calls itself a step, and holds most of the work.
Steps steps_of_named_range(const Timeline& timeline);
// Steps from any outermost range that repeats, or a cycle of them, if nothing in the names speaks
// against it.
Steps steps_of_repeated_ranges(const Timeline& timeline);

}  // namespace warpsight

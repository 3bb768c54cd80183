#pragma once

#include "analysis/steps/steps.h"

namespace warpsight {

// Steps that end with Optimizer.step. Several optimizers that follow each other, or that take turns
// as those of a GAN do, make one step.
Steps optimizer_steps(const Timeline& timeline);

}  // namespace warpsight

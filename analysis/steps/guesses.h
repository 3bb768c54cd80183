#pragma once

#include "analysis/steps/steps.h"

namespace warpsight {

// The steps of a run that has no marks, not timed yet. Finding none is better than taking a model's
// layers for steps, so each source needs a sign of a whole pass.
Steps guessed_steps(const Timeline& timeline);

}  // namespace warpsight

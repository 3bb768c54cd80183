#pragma once

#include "analysis/steps/steps.h"

namespace warpsight {

// Tells how much of each pause between an engine's steps is a wait for requests.
void mark_waits_for_requests(const Timeline& timeline, Steps& steps);

}  // namespace warpsight

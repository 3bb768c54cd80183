#pragma once

#include "analysis/compare/samples.h"

namespace warpsight {

// Whether two sides look like different programs: they share few of their names, and those hold
// little of one side's time. A change to one program keeps either its names or its main costs.
bool are_unrelated(const Samples& samples);

}  // namespace warpsight

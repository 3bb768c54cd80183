#pragma once

#include "storage/model/timeline.h"

namespace warpsight {

// Gives each argument set that has a stack under kCallStackKey its call site. The text stays among
// the arguments.
void read_call_stacks(TimelineLists& timeline);

}  // namespace warpsight

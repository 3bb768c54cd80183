#pragma once

#include "storage/model/run.h"

namespace warpsight {

// Gives a timeline that has no allocations those of PyTorch's "[memory]" and "[OutOfMemory]"
// events. Its events must be nested.
void read_memory_marks(Timeline& timeline, Diagnostics& diagnostics);

}  // namespace warpsight

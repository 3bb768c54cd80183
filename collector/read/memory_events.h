#pragma once

#include "collector/read/run_draft.h"

namespace warpsight::spool {

// Adds the allocations of a process that are alive from the draft's first event on. For a GPU that
// PyTorch's allocator does not use, they are the driver's.
void read_memory_events(const SurveyedProcess& process, RunDraft& draft, const Progress& progress);

}  // namespace warpsight::spool

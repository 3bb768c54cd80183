#pragma once

#include "storage/import/nsight/run_draft.h"

namespace warpsight::nsight {

// Reads what --cuda-memory-usage=true records, as allocations.
void read_memory_usage(RunDraft& draft);

}  // namespace warpsight::nsight

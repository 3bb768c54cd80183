#pragma once

#include "storage/import/nsight/run_draft.h"

namespace warpsight::nsight {

// The devices must be read before GPU work, whose device numbers they settle.
void read_nsys_devices(RunDraft& draft);
void read_nvprof_devices(RunDraft& draft);

}  // namespace warpsight::nsight

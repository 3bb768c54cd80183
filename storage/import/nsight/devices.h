#pragma once

#include "storage/import/nsight/run_draft.h"

namespace warpsight::nsight {

// The devices must be read before GPU work, whose device numbers they settle.
// The run's number for each of the machine's GPUs. Empty if it uses the machine's own.
std::map<std::int64_t, std::int64_t> nsys_device_numbers(const Tables& tables);
void read_nsys_devices(RunDraft& draft);
void read_nvprof_devices(RunDraft& draft);

}  // namespace warpsight::nsight

#pragma once

#include "storage/import/nsight/run_draft.h"

// Both tools store CUPTI's records nearly as they are, so one reader serves both.
namespace warpsight::nsight {

enum class Tool { Nsys, Nvprof };

// Reads the calls of the runtime and the driver.
void read_api_calls(RunDraft& draft, Tool tool);
// Reads kernels, copies, memsets, graphs and synchronisation.
void read_gpu_work(RunDraft& draft, Tool tool);

}  // namespace warpsight::nsight

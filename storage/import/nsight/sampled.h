#pragma once

#include "storage/import/nsight/run_draft.h"

// What Nsight Systems samples, as against what it traces.
namespace warpsight::nsight {

void read_cpu_samples(RunDraft& draft);
void read_gpu_metrics(RunDraft& draft);

}  // namespace warpsight::nsight

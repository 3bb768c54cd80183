#pragma once

#include "collector/read/run_draft.h"

namespace warpsight::spool {

// Adds what CUPTI reported of one process: calls, kernels, copies, waits and overhead.
void read_cuda_events(const SurveyedProcess& process, RunDraft& draft, const Progress& progress);

}  // namespace warpsight::spool

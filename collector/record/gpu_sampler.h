#pragma once

#include <stop_token>

#include "collector/record/own_stream.h"

namespace warpsight::collector {

// Writes each GPU's SM clock, power, temperature and memory while capture is on, until it is told
// to stop. Without NVML it returns at once. A call to NVML can take long, so give it a thread.
void sample_gpus(const std::stop_token& stop, const spool::Control& control, OwnStream& own);

}  // namespace warpsight::collector

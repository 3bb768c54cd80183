#pragma once

#include "storage/import/nsight/recording.h"

namespace warpsight::nsight {

enum class Tool { Nsys, Nvprof };

// Reads kernels, copies, memsets, graphs and synchronisation. Both tools store CUPTI's records of
// these nearly as they are, so one reader serves both.
void read_gpu_work(Recording& recording, Tool tool);

}  // namespace warpsight::nsight

#pragma once

#include "storage/import/nsight/recording.h"

namespace warpsight::nsight {

// Each fills Run::devices. Call it before reading GPU work, whose device numbers it settles.
void read_nsys_devices(Recording& recording);
void read_nvprof_devices(Recording& recording);

}  // namespace warpsight::nsight

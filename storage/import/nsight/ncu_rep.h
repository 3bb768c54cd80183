#pragma once

#include "storage/import/core/importer.h"

namespace warpsight {

// Nsight Compute's .ncu-rep, through the ncu on PATH.
Format ncu_rep_format();

}  // namespace warpsight

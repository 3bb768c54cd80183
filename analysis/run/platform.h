#pragma once

#include <string>
#include <string_view>

#include "storage/model/run.h"

namespace warpsight {

// Advice is written for PyTorch on CUDA. This puts it in the terms of the runtime and the framework
// that a run shows: "HIP graphs" for "CUDA graphs".
std::string in_terms_of(const Run& run, std::string_view advice);

}  // namespace warpsight

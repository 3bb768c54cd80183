#pragma once

#include "storage/build/run_builder.h"

// The traces that ONNX Runtime writes with enable_profiling.
namespace warpsight::chrome {

bool is_onnx_runtime_trace(const Timeline& timeline);
void apply_onnx_runtime(RunBuilder& builder);

}  // namespace warpsight::chrome

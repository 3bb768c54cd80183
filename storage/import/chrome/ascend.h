#pragma once

#include "storage/build/run_builder.h"

// The traces of Huawei's Ascend, from torch_npu or msprof. They tell a device's events by the
// names of processes, and show each piece of work up to three times.
namespace warpsight::chrome {

bool is_ascend_trace(const Timeline& timeline);
void apply_ascend(RunBuilder& builder);

}  // namespace warpsight::chrome

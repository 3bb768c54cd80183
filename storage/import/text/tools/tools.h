#pragma once

#include <memory>

#include "storage/import/text/scan/tool.h"

namespace warpsight::text {

// PyTorch's profiler tables, and the list of p50 times that follows a sweep of them.
std::unique_ptr<Tool> make_torch_tables(Context& context);
std::unique_ptr<Tool> make_sweep_lists(Context& context);
// torch.utils.benchmark.
std::unique_ptr<Tool> make_torch_measurements(Context& context);
std::unique_ptr<Tool> make_torch_comparisons(Context& context);

std::unique_ptr<Tool> make_nvprof(Context& context);
std::unique_ptr<Tool> make_nsys_stats(Context& context);
std::unique_ptr<Tool> make_ncu(Context& context);
std::unique_ptr<Tool> make_trtexec_log(Context& context);

}  // namespace warpsight::text

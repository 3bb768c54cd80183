#pragma once

#include <vector>

#include "storage/model/linking.h"

namespace warpsight {

// Reports the kernels that `calls` launched and the trace lacks. Work must be linked to its
// launches. `has_work` is indexed by host event.
void report_lost_kernels(const Timeline& timeline, const Column<std::size_t, Correlation>& calls,
                         const std::vector<bool>& has_work, Diagnostics& diagnostics);

}  // namespace warpsight

#pragma once

#include "storage/build/linking.h"

namespace warpsight {

// Reports the kernels that `calls` launched and the trace lacks. Work must be linked to its
// launches. `has_work` is indexed by host event.
template <class AnyTimeline, class Correlations, class Bits>
void report_lost_kernels(const AnyTimeline& timeline, const Correlations& calls,
                         const Bits& has_work, Diagnostics& diagnostics);

}  // namespace warpsight

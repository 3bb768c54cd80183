#pragma once

#include <functional>

#include "storage/build/linking.h"
#include "storage/model/run.h"

namespace warpsight {

// Reports the kernels that `calls` launched and the trace lacks. Work must be linked to its
// launches. `has_work` is indexed by host event.
template <class AnyTimeline, class Correlations, class Bits>
void report_lost_kernels(const AnyTimeline& timeline, const Correlations& calls,
                         const Bits& has_work, Diagnostics& diagnostics);

// The diagnostics of `whole`, with those about launches counted only among the events that are
// kept.
Diagnostics diagnostics_of_part(const Run& whole, const std::function<bool(EventId)>& is_kept);

}  // namespace warpsight

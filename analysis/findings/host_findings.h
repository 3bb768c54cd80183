#pragma once

#include <vector>

#include "analysis/findings/overview.h"

namespace warpsight {

// Whether the time between events is known to be work. With no ops and no steps, the threads may
// just as well have had nothing to do.
bool shows_host_work(const Overview& overview);

// What the host's account shows of a trace with no GPU work, unranked and however small. `thread`
// is the one that leads it.
std::vector<Finding> host_findings(const Overview& overview, ThreadId thread);

}  // namespace warpsight

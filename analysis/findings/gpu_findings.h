#pragma once

#include <vector>

#include "analysis/findings/finding.h"
#include "analysis/gpu/accounts.h"
#include "analysis/steps/focus.h"

namespace warpsight {

// What one GPU's account of the focus shows, unranked and however small.
std::vector<Finding> gpu_findings(const Run& run, const Focus& focus, const GpuWork& work,
                                  const GpuAccount& account);

// A finding that leads to the largest of its cases. There must be some.
Finding finding_of(FindingCode code, const Occurrences& cases, const Focus& focus,
                   std::string evidence);
// "The largest part is 1.20 ms, in cudaMemcpyAsync under aten::item."
std::string largest_of(const Timeline& timeline, const Occurrences& cases);

}  // namespace warpsight

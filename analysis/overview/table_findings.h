#pragma once

#include <vector>

#include "analysis/analysed_run.h"
#include "analysis/overview/finding.h"

namespace warpsight {

// The findings that follow from rows and measurements, unranked and however small. For a trace
// they are only those that its timeline does not give better.
std::vector<Finding> table_findings(const AnalysedRun& analysed);

}  // namespace warpsight

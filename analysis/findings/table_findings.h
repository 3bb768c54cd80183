#pragma once

#include <vector>

#include "analysis/findings/finding.h"
#include "analysis/run/analysed_run.h"
#include "analysis/steps/focus.h"

namespace warpsight {

// The findings that follow from rows and measurements, unranked and however small. For a trace
// they are only those that its timeline does not give better. `table` is of the focus.
std::vector<Finding> table_findings(const AnalysedRun& analysed, const OpTable& table,
                                    const Focus& focus);

}  // namespace warpsight

#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analysis/findings/overview.h"

// What a run's data cannot support.
namespace warpsight {

// Whether so much of the GPU's work is not in the trace that its idle time means nothing.
bool gpu_work_is_missing(const Overview& overview);
// Keeps the findings that hold whatever the missing work was.
void drop_findings_of_idle_time(std::vector<Finding>& findings);

// A sentence each.
std::vector<std::string> limits_of(const Overview& overview, std::string_view step_range);

}  // namespace warpsight

#pragma once

#include "analysis/findings/profile_overview.h"
#include "report/pages/json_values.h"

namespace warpsight {

// Adds to the JSON of `analyze` what the runs say together, as a job or as a sweep.
void add_runs_together(Json& report, const ProfileOverview& profile);

}  // namespace warpsight

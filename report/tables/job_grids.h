#pragma once

#include "analysis/findings/profile_overview.h"
#include "report/tables/columns.h"

// The ranks of a job as tables. The profile must have a job.
namespace warpsight {

Grid collective_grid(const ProfileOverview& profile);
Grid rank_grid(const ProfileOverview& profile, const std::vector<std::size_t>& runs);

}  // namespace warpsight

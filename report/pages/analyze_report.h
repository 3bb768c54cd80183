#pragma once

#include <optional>
#include <string>

#include "analysis/findings/profile_overview.h"
#include "report/pages/reports.h"

namespace warpsight {

// `first_index` is the position in the input of the profile's first run. With `only_run`, that run
// is shown in full under what all the runs say together.
Document overview_document(const ProfileOverview& profile, std::size_t first_index,
                           const ReportOptions& options, std::optional<std::size_t> only_run = {});
// In any format.
std::string analyze_report(const ProfileOverview& profile, std::size_t first_index,
                           const ReportOptions& options);

// Programs depend on these keys: add to them, and never rename one.
std::string analyze_json(const ProfileOverview& profile, std::size_t first_index,
                         const ReportOptions& options);

}  // namespace warpsight

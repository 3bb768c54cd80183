#pragma once

#include "app/workflow/overhead.h"
#include "app/workflow/reports/reports.h"
#include "collector/record/doctor.h"

namespace warpsight {

std::string overhead_report(const OverheadRequest& request,
                            const std::vector<OverheadLevel>& levels, const ReportOptions& options);
std::string checks_report(const std::vector<collector::Check>& checks,
                          const ReportOptions& options);

}  // namespace warpsight

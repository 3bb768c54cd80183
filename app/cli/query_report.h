#pragma once

#include <string>

#include "report/pages/reports.h"
#include "storage/document/query.h"

namespace warpsight {

// How many rows of a query to fetch.
db::QueryLimits query_limits(const ReportOptions& options);
std::string query_report(db::QueryResult result, const ReportOptions& options);

}  // namespace warpsight

#pragma once

#include <string>

#include "analysis/compare/comparison.h"
#include "report/pages/reports.h"

namespace warpsight {

Document comparison_document(const Comparison& comparison, const ReportOptions& options);
// In any format.
std::string diff_report(const Comparison& comparison, const ReportOptions& options);
std::string diff_json(const Comparison& comparison, std::size_t row_limit);

}  // namespace warpsight

#pragma once

#include <string>

#include "analysis/path/critical_path.h"
#include "analysis/path/what_if.h"
#include "report/document/document.h"

namespace warpsight {

// What the path rests on and lacks, a sentence each.
std::vector<std::string> path_notes(const CriticalPath& path);

Document path_document(const CriticalPath& path, const ReportOptions& options);
Document prediction_document(const Prediction& prediction, const ReportOptions& options);
// These two print in any format.
std::string path_report(const CriticalPath& path, const ReportOptions& options);
std::string prediction_report(const Prediction& prediction, const ReportOptions& options);

}  // namespace warpsight

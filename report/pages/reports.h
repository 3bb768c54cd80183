#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analysis/run/analysed_run.h"
#include "report/document/document.h"

// What the commands print, and what the application copies.
namespace warpsight {

// A run with its position in the input, which --run does not change.
struct IndexedRun {
  std::size_t index = 0;
  AnalysedRun analysed;
};

std::string info_report(const std::vector<IndexedRun>& runs, const ReportOptions& options);
// Prints each run's table as it stands: filter and sort it first.
std::string table_report(std::vector<IndexedRun> runs, const ReportOptions& options);

// Any table, with all its rows unless the options have a limit.
Document grid_document(std::string_view title, Grid grid, const ReportOptions& options);

}  // namespace warpsight

#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "analysis/compare/comparison.h"
#include "report/pages/reports.h"

namespace warpsight {

// As text, Markdown, CSV or JSON.
std::string diff_report(const Comparison& comparison, const ReportOptions& options);
std::string diff_json(const Comparison& comparison, std::size_t row_limit);
// One file with its charts, and no scripts or links.
std::string diff_html(const Comparison& comparison);

// The rows of one list that changed, for people.
struct ChangeList {
  std::string title;  // "GPU time per step, by op"
  std::string noun;   // "Op"
  std::vector<const RowChange*> rows;

  // Of the first `limit` rows, less the first `skipped`.
  Grid grid(std::size_t limit, std::size_t skipped = 0) const;
  // "The 10 largest of 42 changes.", or nothing if all are shown.
  std::string note(std::size_t limit) const;
};
// The list that best explains the change comes first. None is empty.
std::vector<ChangeList> change_lists(const Comparison& comparison);

}  // namespace warpsight

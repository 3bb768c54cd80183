#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analysis/run/analysed_run.h"
#include "report/tables/columns.h"

// What the commands print, and what the application copies.
namespace warpsight {

enum class OutputFormat : std::uint8_t { Text, Markdown, Csv, Json, Torch };

struct ReportOptions {
  OutputFormat format = OutputFormat::Text;
  // Without a limit, JSON and CSV hold all rows, and the others the first few.
  std::optional<std::size_t> limit;
  bool colour = false;
  std::vector<std::string>
      columns;  // Of an op table in text, Markdown or CSV; empty for the usual.

  std::size_t row_limit(std::size_t for_people) const {
    const bool for_programs = format == OutputFormat::Json || format == OutputFormat::Csv;
    return limit.value_or(for_programs ? SIZE_MAX : for_people);
  }
};

// A run with its position in the input, which --run does not change.
struct IndexedRun {
  std::size_t index = 0;
  AnalysedRun analysed;
};

std::string info_report(const std::vector<IndexedRun>& runs, const ReportOptions& options);
// Prints each run's table as it stands: filter and sort it first.
std::string table_report(std::vector<IndexedRun> runs, const ReportOptions& options);

}  // namespace warpsight

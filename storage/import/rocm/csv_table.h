#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// A table of rocprofv3, also as a spreadsheet or a script has saved it again.
namespace warpsight::rocm {

enum class CsvKind { Kernels, Copies, Calls, Counters, Agents, Statistics, Other, Incomplete };

struct CsvHeader {
  CsvKind kind = CsvKind::Other;
  std::string lacks;  // Of an incomplete table: "the column End_Timestamp".
  char separator = ',';
  std::vector<std::string> titles;
  std::size_t width = 0;
  // By title in lower case, with only its letters and digits.
  std::map<std::string, std::size_t, std::less<>> columns;
};

// Empty unless `line` is the header of one of rocprofv3's tables.
std::optional<CsvHeader> csv_header(std::string_view line);

// Asking for a name or a number that cannot be read throws text::BadValue.
class CsvRow {
 public:
  CsvRow(const CsvHeader& header, const std::vector<std::string>& cells)
      : header_(header), cells_(cells) {}

  // Empty if there is no such column.
  std::string_view text(std::string_view title) const;
  std::string_view name(std::string_view title) const;
  std::optional<std::int64_t> maybe_number(std::string_view title) const;
  std::int64_t number(std::string_view title) const;
  double real(std::string_view title) const;
  // Of "Agent 2", "GPU 2" or "2".
  std::int64_t agent(std::string_view title) const;

 private:
  const CsvHeader& header_;
  const std::vector<std::string>& cells_;
};

}  // namespace warpsight::rocm

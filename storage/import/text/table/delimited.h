#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace warpsight::text {

struct DelimitedLine {
  std::vector<std::string> cells;  // Trimmed and unquoted.
  bool quote_is_open = false;      // The last cell goes on in the next line, or was cut off.
};

// One line of CSV, or with the separator '|' of a boxed or Markdown table.
DelimitedLine split_delimited(std::string_view line, char separator);

}  // namespace warpsight::text

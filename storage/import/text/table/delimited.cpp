#include "storage/import/text/table/delimited.h"

#include <algorithm>

#include "base/text.h"
#include "storage/import/text/values/words.h"

namespace warpsight::text {
namespace {

std::string_view without_markdown(std::string_view cell) {
  for (const std::string_view mark : {"**", "`"}) {
    if (cell.size() > 2 * mark.size() && cell.starts_with(mark) && cell.ends_with(mark)) {
      cell = cell.substr(mark.size(), cell.size() - 2 * mark.size());
    }
  }
  return cell;
}

// Appends the quoted text at the start of `line` to `cell`, and takes it off. False if it is open.
bool take_quoted(std::string_view& line, std::string& cell) {
  line.remove_prefix(1);
  for (std::size_t quote = line.find('"'); quote != std::string_view::npos;
       quote = line.find('"')) {
    const bool is_doubled = line.substr(quote).starts_with("\"\"");
    cell += line.substr(0, quote + (is_doubled ? 1 : 0));
    line.remove_prefix(quote + (is_doubled ? 2 : 1));
    if (!is_doubled) return true;
  }
  cell += line;
  line = {};
  return false;
}

}  // namespace

DelimitedLine split_delimited(std::string_view line, char separator) {
  DelimitedLine split;
  for (std::string cell;; cell.clear()) {
    while (!line.empty() && is_blank(line[0]) && line[0] != separator) line.remove_prefix(1);
    if (separator != '|' && line.starts_with('"')) split.quote_is_open = !take_quoted(line, cell);
    const std::size_t end = std::min(line.find(separator), line.size());
    cell += line.substr(0, end);
    split.cells.emplace_back(separator == '|' ? without_markdown(trim(cell)) : trim(cell));
    if (end == line.size()) return split;
    line.remove_prefix(end + 1);
  }
}

}  // namespace warpsight::text

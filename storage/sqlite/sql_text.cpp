#include "storage/sqlite/sql_text.h"

#include <algorithm>

#include "base/text.h"

namespace warpsight::sqlite {
namespace {

bool is_comment(std::string_view sql) {
  return sql.starts_with("--") || sql.starts_with("/*");
}

// The comment, the quoted text or else the one character that `sql` begins with. A doubled quote
// makes two pieces.
std::string_view first_piece(std::string_view sql) {
  const auto through = [sql](std::string_view end, std::size_t from) {
    return sql.substr(0, std::min(sql.find(end, from), sql.size()) + end.size());
  };
  if (is_comment(sql)) return through(sql[0] == '-' ? "\n" : "*/", 2);
  if (sql.starts_with('[')) return through("]", 1);
  const std::string_view first = sql.substr(0, 1);
  return contains("'\"`", first) ? through(first, 1) : first;
}

}  // namespace

std::string quoted_name(std::string_view name) {
  std::string quoted = "\"";
  for (const char c : name) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

std::vector<std::string> table_parts(std::string_view create_table) {
  std::vector<std::string> parts;
  int depth = 0;
  for (std::string_view rest = create_table; !rest.empty();) {
    const std::string_view piece = first_piece(rest);
    rest.remove_prefix(piece.size());
    if (piece == "(") ++depth;
    if (piece == ")") --depth;
    if (piece == ")" && depth <= 0) break;
    if ((piece == "(" || piece == ",") && depth == 1) {
      parts.emplace_back();
    } else if (depth > 0) {
      parts.back() += is_comment(piece) ? " " : piece;
    }
  }
  return parts;
}

std::string with_view_name(std::string_view create_view, std::string_view name) {
  constexpr std::string_view kStart = "CREATE VIEW ";
  const std::string_view rest = create_view.substr(std::min(kStart.size(), create_view.size()));
  const std::size_t old_name =
      std::max(first_piece(rest).size(), std::min(rest.find_first_of(" \t\r\n(/-"), rest.size()));
  return std::string(kStart).append(quoted_name(name)).append(rest.substr(old_name));
}

}  // namespace warpsight::sqlite

#include "storage/import/nsight/tables.h"

#include <algorithm>

#include "base/text.h"

namespace warpsight::nsight {
namespace {

// Some names come from the file.
std::string from_table(std::string_view table) {
  std::string sql = " FROM \"";
  for (const char c : table) sql.append(c == '"' ? 2 : 1, c);
  return sql + '"';
}

}  // namespace

bool Rows::next() {
  constexpr std::int64_t kRowsPerReport = 1 << 14;
  if (done_++ % kRowsPerReport == 0) {
    const double fraction =
        about_ > 0 ? static_cast<double>(done_) / static_cast<double>(about_) : -1;
    progress_.advance(std::min(fraction, 1.0));
  }
  return statement_.step();
}

std::optional<std::int64_t> Rows::number(int column) const {
  // One look-up for both the type and the value: this runs for every cell.
  sqlite3_value* value = sqlite3_column_value(statement_.get(), column);
  const int type = sqlite3_value_type(value);
  if (type == SQLITE_INTEGER || type == SQLITE_FLOAT) return sqlite3_value_int64(value);
  return type == SQLITE_TEXT ? parse_integer(bytes(column)) : std::nullopt;
}

bool Tables::has_column(std::string_view table, std::string_view column) const {
  return sqlite3_table_column_metadata(database_.get(), "main", std::string(table).c_str(),
                                       std::string(column).c_str(), nullptr, nullptr, nullptr,
                                       nullptr, nullptr) == SQLITE_OK;
}

std::string Tables::expression_for(std::string_view table, std::string_view names) const {
  const std::size_t bar = names.find('|');
  const std::string_view first = names.substr(0, bar);
  std::string others =
      bar == std::string_view::npos ? "NULL" : expression_for(table, names.substr(bar + 1));
  if (!has_column(table, first)) return others;
  const std::string quoted = '"' + std::string(first) + '"';
  return others == "NULL" ? quoted : "coalesce(" + quoted + ", " + others + ')';
}

// The last row's number is at hand, whereas counting reads the whole table.
std::int64_t Tables::about_how_many_rows(std::string_view table) const {
  if (!has(table) || !has_column(table, "rowid")) return 0;
  return database_.integer("SELECT max(rowid)" + from_table(table));
}

std::vector<std::string> Tables::names() const {
  std::vector<std::string> all;
  sqlite::Statement tables = database_.prepare(
      // Without virtual tables, and those in which they keep their data.
      "SELECT name FROM sqlite_master t WHERE type = 'table' AND rootpage > 0 AND NOT EXISTS ("
      "SELECT 1 FROM sqlite_master v WHERE v.type = 'table' AND v.rootpage = 0 AND "
      "instr(t.name, v.name || '_') = 1) ORDER BY name");
  while (tables.step()) all.emplace_back(tables.bytes(0));
  return all;
}

std::vector<std::string> Tables::unread() const {
  std::vector<std::string> all = names();
  std::erase_if(all, [this](const std::string& table) {
    return selected_.contains(table) || !database_.prepare("SELECT 1" + from_table(table)).step();
  });
  return all;
}

Rows Tables::select(std::string_view table, std::initializer_list<std::string_view> columns,
                    std::optional<std::int64_t> only) const {
  if (!has(table)) return {database_.prepare("SELECT NULL WHERE 0"), progress_, 0};
  selected_.emplace(table);
  std::string query;
  for (const std::string_view column : columns) {
    query += (query.empty() ? "SELECT " : ", ") + expression_for(table, column);
  }
  progress_.begin("Reading " + std::string(table));
  query += from_table(table);
  if (only)
    query += " WHERE " + expression_for(table, *columns.begin()) + " = " + std::to_string(*only);
  return {database_.prepare(query), progress_, about_how_many_rows(table)};
}

void Tables::load_strings(std::string_view table, std::string_view column) {
  string_ids_.clear();
  for (Rows rows = select(table, {"id|_id_", column}); rows.next();) {
    if (const auto id = rows.number(0)) string_ids_[*id] = strings_.intern(rows.bytes(1));
  }
}

std::optional<std::string_view> Tables::string(std::optional<std::int64_t> id) const {
  const auto found = id ? string_ids_.find(*id) : string_ids_.end();
  if (found == string_ids_.end()) return std::nullopt;
  return strings_[found->second];
}

}  // namespace warpsight::nsight

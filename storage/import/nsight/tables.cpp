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

sqlite::Selection selection_of(std::string_view table, std::size_t own_count,
                               std::initializer_list<std::string_view> columns) {
  sqlite::Selection selection{.table = std::string(table), .own_count = own_count};
  for (std::string_view names : columns) {
    std::vector<std::string>& each = selection.columns.emplace_back();
    while (!names.empty()) {
      each.emplace_back(names.substr(0, names.find('|')));
      names.remove_prefix(std::min(names.size(), each.back().size() + 1));
    }
  }
  return selection;
}

}  // namespace

bool Tables::has_column(std::string_view table, std::string_view column) const {
  return sqlite3_table_column_metadata(database_.get(), "main", std::string(table).c_str(),
                                       std::string(column).c_str(), nullptr, nullptr, nullptr,
                                       nullptr, nullptr) == SQLITE_OK;
}

std::string Tables::expression_for(std::string_view table,
                                   const std::vector<std::string>& names) const {
  std::string expression = "coalesce(NULL, ";
  for (const std::string& name : names) {
    if (has_column(table, name)) expression += '"' + name + "\", ";
  }
  return expression + "NULL)";
}

// The last row's number is at hand, whereas counting reads the whole table.
std::int64_t Tables::about_how_many_rows(std::string_view table) const {
  if (!has(table) || !has_column(table, "rowid")) return 0;
  try {
    return database_.integer("SELECT max(rowid)" + from_table(table));
  } catch (const Error&) {
    if (!database_.is_cut_off()) throw;
    return 1;  // Its last page is lost, so it had some.
  }
}

std::int64_t Tables::how_many_rows(std::string_view table) const {
  return database_.integer("SELECT count(*)" + from_table(table));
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
    if (selected_.contains(table)) return true;
    return database_.is_cut_off() ? about_how_many_rows(table) == 0
                                  : !database_.prepare("SELECT 1" + from_table(table)).step();
  });
  return all;
}

Rows Tables::select(std::string_view table, std::initializer_list<std::string_view> columns,
                    std::optional<std::int64_t> only) const {
  sqlite::Selection selection = selection_of(table, columns.size(), columns);
  selection.only = only;
  return read(selection);
}

Rows Tables::select_alike(std::string_view table, std::size_t own_count,
                          std::initializer_list<std::string_view> columns,
                          sqlite::Selection::TakeIds take_ids) const {
  sqlite::Selection selection = selection_of(table, own_count, columns);
  selection.take_ids = take_ids;
  return read(selection);
}

Rows Tables::read(const sqlite::Selection& selection) const {
  const std::string& table = selection.table;
  if (!has(table)) return {database_.prepare("SELECT NULL WHERE 0"), progress_};
  selected_.emplace(table);
  progress_.begin("Reading " + table);
  if (auto reader = sqlite::RecordReader::open(database_, selection))
    return {std::move(reader), selection, progress_, [this, table] { cut_off_.insert(table); }};
  std::string query;
  for (const std::vector<std::string>& names : selection.columns)
    query += (query.empty() ? "SELECT " : ", ") + expression_for(table, names);
  query += from_table(table);
  if (selection.only) {
    query += " WHERE CAST(" + expression_for(table, selection.columns[0]) +
             " AS INTEGER) = " + std::to_string(*selection.only);
  }
  return {database_.prepare(query), progress_};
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

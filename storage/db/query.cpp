#include <algorithm>

#include "storage/db/document.h"
#include "storage/db/writer.h"

namespace warpsight::db {
namespace {

int allow_only_reading(void* /*unused*/, int action, const char* name, const char* /*detail*/,
                       const char* /*database*/, const char* /*view*/) {
  if (action == SQLITE_PRAGMA)
    return std::string_view(name).starts_with("table_") ? SQLITE_OK : SQLITE_DENY;
  // Table-valued functions such as json_each ask to update the schema as they are set up.
  const bool reads = action == SQLITE_SELECT || action == SQLITE_READ ||
                     action == SQLITE_FUNCTION || action == SQLITE_RECURSIVE ||
                     (action == SQLITE_UPDATE && std::string_view(name) == "sqlite_master");
  return reads ? SQLITE_OK : SQLITE_DENY;
}

QueryResult::Value value_at(const sqlite::Statement& row, int column) {
  switch (sqlite3_column_type(row.get(), column)) {
    case SQLITE_NULL:
      return {};
    case SQLITE_INTEGER:
      return row.integer(column);
    case SQLITE_FLOAT:
      return row.real(column);
    default:
      return row.text(column);
  }
}

QueryResult fetch(const sqlite::Database& database, std::string_view sql) {
  sqlite::Statement statement = database.prepare(sql);
  if (sqlite3_stmt_readonly(statement.get()) == 0) throw Error("not authorized");
  QueryResult result;
  const int columns = sqlite3_column_count(statement.get());
  for (int i = 0; i < columns; ++i) {
    // Rows become JSON objects, where a repeated name would hide a value.
    const std::string written = sqlite3_column_name(statement.get(), i);
    std::string name = written;
    for (int n = 2; std::ranges::count(result.columns, name) > 0; ++n)
      name = written + ":" + std::to_string(n);
    result.columns.push_back(std::move(name));
  }
  while (statement.step()) {
    std::vector<QueryResult::Value>& row = result.rows.emplace_back();
    for (int i = 0; i < columns; ++i) row.push_back(value_at(statement, i));
  }
  return result;
}

}  // namespace

QueryResult run_query(std::span<const RunPtr> runs, std::string_view sql, Progress& progress) {
  sqlite::Database database = sqlite::Database::create({});
  database.execute("PRAGMA cache_size = -500000");  // Up to 500 MB stay in memory.
  progress.begin("Preparing the views");
  fill_database(database, runs, progress);
  database.execute("PRAGMA query_only = ON");
  sqlite3_set_authorizer(database.get(), allow_only_reading, nullptr);
  database.cancel_on(progress.stop_token());
  progress.begin("Running the query");
  try {
    return fetch(database, sql);
  } catch (const Error& error) {
    const std::string cause = error.what();
    if (cause == "not authorized" || cause.starts_with("cannot modify"))
      throw Error("SQL: only queries that read are allowed");
    if (!cause.starts_with("no such table")) throw Error("SQL: " + cause);
    sqlite::Statement views =
        database.prepare("SELECT group_concat(name, ', ') FROM sqlite_master WHERE type = 'view'");
    views.step();
    throw Error("SQL: " + cause + "; the views are " + views.text(0));
  }
}

}  // namespace warpsight::db

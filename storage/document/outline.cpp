#include "storage/document/outline.h"

#include <fmt/core.h>

#include "storage/document/schema.h"
#include "storage/sqlite/leaves.h"

namespace warpsight::db {
namespace {

void refuse_event(sqlite3_context* context, int /*count*/, sqlite3_value** /*values*/) {
  sqlite3_result_error(context, "the table 'event' has an invalid row", -1);
  sqlite3_result_error_code(context, SQLITE_CORRUPT);
}

// Each value is checked when a query uses it. A wrong id would drop its row from a join, and a
// wrong parent would make the views climb for ever.
std::string checked_events(const sqlite::Database& database) {
  const auto within = [](std::string_view column, const std::string& end) {
    return fmt::format("CASE WHEN {0} >= 0 AND {0} < {1} THEN {0} ELSE invalid_event(id) END",
                       column, end);
  };
  const auto id_in = [&](const std::string& table) {
    return within(table + "_id",
                  std::to_string(database.integer("SELECT max(id) + 1 FROM " + table)));
  };
  return fmt::format(
      "CREATE TEMP VIEW event AS SELECT id, {} AS track_id, {} AS symbol_id, offset_ns, {} AS "
      "duration_ns, CASE WHEN parent_id NOTNULL THEN {} END AS parent_id, flags, {} AS arg_set_id, "
      "value0, value1, value2, value3, value4, value5 FROM main.event",
      id_in("track"), id_in("symbol"), within("duration_ns", std::to_string(kMaxDuration + 1)),
      within("parent_id", "id"), id_in("arg_set"));
}

}  // namespace

void open_to_queries(Outline& outline) {
  sqlite::Database& database = outline.database;
  for (const std::string& table : own_tables()) {
    if (database.has_table(table)) sqlite::leaves_of(database, table);
  }
  database.lift_work_limit();
  sqlite3_create_function(database.get(), "invalid_event", 1,
                          SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS, nullptr,
                          refuse_event, nullptr, nullptr);
  database.execute(checked_events(database));
  create_temporary_views(database);
}

}  // namespace warpsight::db

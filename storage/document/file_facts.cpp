#include "storage/document/file_facts.h"

#include "base/error.h"
#include "storage/document/document.h"
#include "storage/sqlite/database.h"

namespace warpsight::db {

std::optional<FileFacts> read_facts(const std::filesystem::path& path) {
  std::error_code missing;
  if (!std::filesystem::is_regular_file(path, missing) || !is_document_file(path))
    return std::nullopt;
  try {
    const sqlite::Database database = sqlite::Database::open_read_only(path);
    FileFacts facts{
        .rows = database.integer(
            "SELECT (SELECT total(event_count) FROM track) + (SELECT count(*) FROM summary_row) + "
            "(SELECT count(*) FROM measurement) + (SELECT count(*) FROM metric)"),
        .wall = database.integer("SELECT max(wall_ns) FROM run")};
    sqlite::Statement row = database.prepare("SELECT key, json FROM run_metadata WHERE run_id = 0");
    while (row.step()) facts.metadata.push_back({row.text(0), row.text(1)});
    return facts;
  } catch (const Error&) {
    return std::nullopt;
  } catch (const std::filesystem::filesystem_error&) {
    return std::nullopt;
  }
}

}  // namespace warpsight::db

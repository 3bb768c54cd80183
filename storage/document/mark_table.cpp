#include "storage/document/mark_table.h"

#include "base/error.h"
#include "storage/document/document.h"

namespace warpsight::db {
namespace {

void insert(const sqlite::Database& database, std::size_t run, const std::vector<Mark>& marks) {
  sqlite::Statement row = database.prepare("INSERT INTO mark VALUES (?, ?, ?, ?)");
  for (const Mark& mark : marks)
    row.run(static_cast<std::int64_t>(run), mark.time.begin, mark.time.length(), mark.note);
}

}  // namespace

void write_marks(const sqlite::Database& database, std::span<const RunPtr> runs) {
  database.prepare("DELETE FROM run_metadata WHERE key = ?").run(kMarksKey);
  for (std::size_t run = 0; run < runs.size(); ++run) insert(database, run, marks_of(*runs[run]));
}

void read_marks(const sqlite::Database& database, std::vector<Run>& runs) {
  if (!database.has_table("mark")) return;
  std::vector<std::vector<Mark>> by_run(runs.size());
  sqlite::Statement row =
      database.prepare("SELECT run_id, offset_ns, duration_ns, note FROM mark ORDER BY rowid");
  while (row.step()) {
    const auto run = static_cast<std::size_t>(row.integer(0));
    const Nanos start = row.integer(1);
    const Nanos length = row.integer(2);
    if (run >= runs.size() || !runs[run].timeline || !is_mark_time({start, start}) ||
        !is_mark_time({0, length}) || !is_mark_time({start, start + length}))
      throw Error("a mark lies outside its run");
    by_run[run].push_back({{start, start + length}, row.text(3)});
  }
  for (std::size_t run = 0; run < runs.size(); ++run) set_marks(runs[run], by_run[run]);
}

void replace_marks(const std::filesystem::path& path, std::span<const std::vector<Mark>> by_run) {
  const sqlite::Database database = sqlite::Database::create(path);
  database.execute("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN; DELETE FROM mark;");
  for (std::size_t run = 0; run < by_run.size(); ++run) insert(database, run, by_run[run]);
  database.execute("COMMIT");
}

}  // namespace warpsight::db

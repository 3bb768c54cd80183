#include "storage/document/query.h"

#include <algorithm>
#include <mutex>
#include <set>

#include "base/temporary_folder.h"
#include "base/text.h"
#include "storage/document/document.h"
#include "storage/document/schema.h"
#include "storage/sqlite/sql_text.h"

namespace warpsight::db {
namespace {

constexpr int kLongestValue = 64 << 20;

struct Reads {
  bool event_ids = false;
  std::set<std::string> tables;
};

int allow_only_reading(void* noted, int action, const char* name, const char* detail,
                       const char* /*database*/, const char* /*view*/) {
  if (action == SQLITE_READ) {
    auto& so_far = *static_cast<Reads*>(noted);
    so_far.event_ids |= std::string_view(name) == "events" && std::string_view(detail) == "id";
    so_far.tables.insert(to_lower(name));
  }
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

// Holds a user's query to reading, and to its share of memory. SQLite has one heap for the whole
// process, so one query runs at a time.
class Confinement {
 public:
  Confinement(const sqlite::Database& database, const QueryLimits& limits)
      : database_(database), earlier_limit_(sqlite3_hard_heap_limit64(-1)) {
    sqlite3_hard_heap_limit64(sqlite3_memory_used() + limits.bytes);
    sqlite3_set_authorizer(database.get(), allow_only_reading, &reads);
  }
  Confinement(const Confinement&) = delete;
  Confinement& operator=(const Confinement&) = delete;
  ~Confinement() {
    sqlite3_set_authorizer(database_.get(), nullptr, nullptr);
    sqlite3_hard_heap_limit64(earlier_limit_);
    sqlite3_soft_heap_limit64(earlier_limit_);
  }

  Reads reads;

 private:
  const sqlite::Database& database_;
  std::int64_t earlier_limit_;
};

// The file loses its name as soon as it is written, so that a later kill leaves nothing behind.
sqlite::Database private_copy_of(std::span<const RunPtr> runs, Progress& progress) {
  const TemporaryFolder folder;
  const std::filesystem::path path = folder.path() / "copy";
  try {
    write_document(runs, path, progress);
    return sqlite::Database::open_own(path);
  } catch (const Error& error) {
    throw Error(path.string() + ": cannot write the copy that SQL reads (" + error.what() +
                "); set TMPDIR to a folder with room");
  }
}

void insert_row(sqlite::Statement& insert, const std::vector<QueryResult::Value>& row) {
  for (const QueryResult::Value& value : row) {
    std::visit(
        [&insert](const auto& held) {
          if constexpr (std::is_same_v<decltype(held), const std::monostate&>) {
            insert.bind_null();
          } else {
            insert.bind(held);
          }
        },
        value);
  }
  insert.step();
}

std::mutex one_at_a_time;

QueryResult fetch(const sqlite::Database& database, std::string_view sql, const QueryLimits& limits,
                  const Progress& progress) {
  Confinement confinement(database, limits);
  sqlite::Statement statement = database.prepare(sql);
  if (sqlite3_stmt_readonly(statement.get()) == 0) throw Error("not authorized");
  QueryResult result{.reads_event_ids = confinement.reads.event_ids};
  const int columns = sqlite3_column_count(statement.get());
  for (int i = 0; i < columns; ++i) {
    // Rows become JSON objects, where a repeated name would hide a value.
    const std::string written = sqlite3_column_name(statement.get(), i);
    std::string name = written;
    for (int n = 2; std::ranges::count(result.columns, name) > 0; ++n)
      name = written + ":" + std::to_string(n);
    result.columns.push_back(std::move(name));
  }
  std::size_t bytes = 0;
  while (statement.step()) {
    progress.check();
    if (result.rows.size() == limits.rows) {
      result.has_more_rows = true;
      break;
    }
    std::vector<QueryResult::Value>& row = result.rows.emplace_back();
    row.reserve(result.columns.size());
    bytes += 9 * sizeof(void*);  // With the slack of the list of rows.
    for (int i = 0; i < columns; ++i) {
      const auto* text = std::get_if<std::string>(&row.emplace_back(value_at(statement, i)));
      bytes += sizeof(QueryResult::Value) + (text == nullptr ? 0 : text->capacity());
      if (bytes > static_cast<std::size_t>(limits.bytes)) throw std::bad_alloc();
    }
  }
  return result;
}

[[noreturn]] void explain(const std::string& cause, const sqlite::Database& database,
                          const std::vector<ComputedView>& computed) {
  if (cause.starts_with("not authorized") || cause.starts_with("authorization denied") ||
      cause.starts_with("cannot modify"))
    throw QueryError("SQL: only queries that read are allowed", {});
  if (contains(cause, "disk image is malformed") || cause.starts_with("the table 'event'"))
    throw DamagedFile(cause);
  std::optional<std::size_t> offset;
#if SQLITE_VERSION_NUMBER >= 3038000
  if (const int at = sqlite3_error_offset(database.get());
      at >= 0 && !cause.starts_with("give one"))
    offset = static_cast<std::size_t>(at);
#endif
  if (!cause.starts_with("no such table")) throw QueryError("SQL: " + cause, offset);
  std::string names;
  for (const View& view : documented_views()) names.append(names.empty() ? "" : ", ") += view.name;
  for (const View& view : computed) names.append(", ") += view.name;
  throw QueryError("SQL: " + cause + "; the views are " + names, offset);
}

}  // namespace

QuerySession::QuerySession(std::vector<RunPtr> runs, std::vector<ComputedView> computed)
    : runs_(std::move(runs)), computed_(std::move(computed)) {}
QuerySession::QuerySession(std::unique_ptr<sqlite::Database> file,
                           std::vector<ComputedView> computed)
    : computed_(std::move(computed)), database_(std::move(file)) {}
QuerySession::~QuerySession() = default;

void QuerySession::add_computed_views() {
  // Up to 250 MB of each sort stay in memory. The rest goes to a temporary file.
  database_->execute("PRAGMA cache_size = -250000");
  sqlite3_limit(database_->get(), SQLITE_LIMIT_LENGTH, kLongestValue);
  for (const View& view : computed_) {
    std::string columns;
    for (const std::string& column : view.columns)
      columns.append(columns.empty() ? "" : ", ") += sqlite::quoted_name(column);
    database_->execute("CREATE TEMP TABLE IF NOT EXISTS " + view.name + " (" + columns + ")");
  }
  database_->execute("PRAGMA query_only = ON");
  has_computed_views_ = true;
}

void QuerySession::fill_views_named_in(std::string_view sql, Progress& progress) {
  std::set<std::string> named;
  try {
    const Confinement confinement(*database_, {});
    if (sqlite3_stmt_readonly(database_->prepare(sql).get()) != 0) named = confinement.reads.tables;
  } catch (const Error&) {
    return;  // Running it will say what is wrong.
  }
  for (ComputedView& view : computed_) {
    if (!view.fill || !named.contains(view.name)) continue;
    // A fill that was cancelled may have left its transaction open.
    if (sqlite3_get_autocommit(database_->get()) == 0) database_->execute("ROLLBACK");
    database_->execute("PRAGMA query_only = OFF; BEGIN");
    std::string values = "?";
    for (std::size_t i = 1; i < view.columns.size(); ++i) values += ", ?";
    sqlite::Statement insert =
        database_->prepare("INSERT INTO temp." + view.name + " VALUES (" + values + ")");
    view.fill([&insert](const std::vector<QueryResult::Value>& row) { insert_row(insert, row); },
              progress);
    database_->execute("COMMIT; PRAGMA query_only = ON");
    view.fill = nullptr;
  }
}

QueryResult QuerySession::run(std::string_view sql, Progress& progress, const QueryLimits& limits) {
  const std::scoped_lock turn(one_at_a_time);
  progress.check();
  if (!database_) {
    progress.begin("Preparing the views");
    database_ = std::make_unique<sqlite::Database>(private_copy_of(runs_, progress));
  }
  database_->cancel_on(progress.stop_token());
  if (!has_computed_views_) add_computed_views();
  fill_views_named_in(sql, progress);
  progress.begin("Running the query");
  try {
    return fetch(*database_, sql, limits, progress);
  } catch (const Error& error) {
    explain(error.what(), *database_, computed_);
  } catch (const std::bad_alloc&) {
    throw QueryError("SQL: the query needs more than " + std::to_string(limits.bytes >> 20) +
                         " MiB of memory; ask for fewer rows or columns",
                     {});
  }
}

std::optional<QuerySession::Place> QuerySession::find_event(std::int64_t id) const {
  auto rest = static_cast<std::size_t>(id);
  for (std::size_t run = 0; id >= 0 && run < runs_.size(); ++run) {
    const std::size_t events = runs_[run]->timeline ? runs_[run]->timeline->size() : 0;
    if (rest < events) return Place{run, id_at<EventId>(rest)};
    rest -= events;
  }
  return std::nullopt;
}

std::vector<View> documented_views() {
  const sqlite::Database database = sqlite::Database::create({});
  create_schema(database);
  sqlite::Statement columns = database.prepare(
      "SELECT v.name, c.name FROM sqlite_master v, pragma_table_info(v.name) c "
      "WHERE v.type = 'view' ORDER BY v.rowid, c.cid");
  std::vector<View> views;
  while (columns.step()) {
    if (views.empty() || views.back().name != columns.text(0)) views.push_back({columns.text(0)});
    views.back().columns.push_back(columns.text(1));
  }
  return views;
}

}  // namespace warpsight::db

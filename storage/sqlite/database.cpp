#include "storage/sqlite/database.h"

#include <array>
#include <new>

#include "base/error.h"
#include "base/temporary_folder.h"
#include "base/text.h"
#include "storage/sqlite/side_files.h"

namespace warpsight::sqlite {
namespace {

constexpr const char* kTooMuchWork = "it yields far more data than a file of its size can hold";

[[noreturn]] void fail(sqlite3* database, const WorkLimit& limit) {
  const int code = sqlite3_errcode(database);
  if (limit.is_used_up()) throw Error(kTooMuchWork);
  if (code == SQLITE_INTERRUPT) throw Cancelled();
  if (code == SQLITE_NOMEM) throw std::bad_alloc();
  throw Error(sqlite3_errmsg(database));
}

std::string file_uri(const std::filesystem::path& path) {
  const std::string absolute = std::filesystem::absolute(path).string();
  std::string uri = "file://";
  for (const char c : absolute) {
    if (c == '%' || c == '?' || c == '#') {
      uri += c == '%' ? "%25" : c == '?' ? "%3f" : "%23";
    } else {
      uri += c;
    }
  }
  return uri;
}

int should_stop(void* work_limit) {
  auto& limit = *static_cast<WorkLimit*>(work_limit);
  limit.units_left -= WorkLimit::kStepsPerCheck;
  return limit.stop.stop_requested() || limit.is_used_up() ? 1 : 0;
}

// Reading such a column would run an expression of the file's choosing.
std::optional<std::string> computed_column(const Database& database) {
  try {
    Statement column = database.prepare(
        "SELECT t.name || '.' || c.name FROM pragma_table_list() t, pragma_table_xinfo(t.name) c "
        "WHERE t.type IN ('table', 'shadow') AND c.hidden = 2");
    return column.step() ? std::optional(column.text(0)) : std::nullopt;
  } catch (const Error& error) {
    throw Error(std::string("the database is damaged (") + error.what() + "); copy it again");
  }
}

}  // namespace

Statement::Statement(sqlite3* database, std::string_view sql, WorkLimit& limit)
    : statement_(nullptr, sqlite3_finalize), limit_(&limit) {
  sqlite3_stmt* prepared = nullptr;
  const char* tail = nullptr;
  const char* end = sql.data() + sql.size();
  if (sqlite3_prepare_v2(database, sql.data(), static_cast<int>(sql.size()), &prepared, &tail) !=
      SQLITE_OK) {
    fail(database, limit);
  }
  statement_.reset(prepared);
  if (prepared == nullptr) throw Error("there is no SQL statement");
  if (tail == end) return;
  sqlite3_stmt* second = nullptr;
  const int status =
      sqlite3_prepare_v2(database, tail, static_cast<int>(end - tail), &second, nullptr);
  const bool has_more = status != SQLITE_OK || second != nullptr;
  sqlite3_finalize(second);
  if (has_more) throw Error("give one SQL statement at a time");
}

Statement& Statement::bind(std::int64_t value) {
  return check(sqlite3_bind_int64(get(), ++bound_, value));
}

Statement& Statement::bind(double value) {
  return check(sqlite3_bind_double(get(), ++bound_, value));
}

Statement& Statement::bind(std::string_view value) {
  // A null pointer would bind NULL.
  const char* text = value.empty() ? "" : value.data();
  return check(
      sqlite3_bind_text64(get(), ++bound_, text, value.size(), SQLITE_TRANSIENT, SQLITE_UTF8));
}

Statement& Statement::bind_null() {
  return check(sqlite3_bind_null(get(), ++bound_));
}

Statement& Statement::bind_column(const Statement& row, int column) {
  const int type = sqlite3_column_type(row.get(), column);
  if (type == SQLITE_TEXT || type == SQLITE_BLOB)
    row.limit_->units_left -= sqlite3_column_bytes(row.get(), column);
  if (row.limit_->is_used_up()) throw Error(kTooMuchWork);
  return check(sqlite3_bind_value(get(), ++bound_, sqlite3_column_value(row.get(), column)));
}

bool Statement::step() {
  const int status = sqlite3_step(get());
  if (status == SQLITE_ROW) return true;
  if (status != SQLITE_DONE) fail(sqlite3_db_handle(get()), *limit_);
  sqlite3_reset(get());
  bound_ = 0;
  return false;
}

std::string_view Statement::bytes(int column) const {
  const auto* data = reinterpret_cast<const char*>(sqlite3_column_text(get(), column));
  if (data == nullptr) return {};
  const int size = sqlite3_column_bytes(get(), column);
  limit_->units_left -= size;
  if (limit_->is_used_up()) throw Error(kTooMuchWork);
  return {data, static_cast<std::size_t>(size)};
}

std::string Statement::text(int column) const {
  return valid_utf8(bytes(column));
}

Statement& Statement::check(int status) {
  if (status != SQLITE_OK) fail(sqlite3_db_handle(get()), *limit_);
  return *this;
}

Database::Database(const std::string& name, int flags) : database_(nullptr, sqlite3_close_v2) {
  sqlite3* opened = nullptr;
  const int status = sqlite3_open_v2(name.c_str(), &opened,
                                     flags | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, nullptr);
  database_.reset(opened);
  if (status != SQLITE_OK) fail(opened, *limit_);
  sqlite3_limit(opened, SQLITE_LIMIT_ATTACHED, 0);
  sqlite3_db_config(opened, SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION, 0, nullptr);
  sqlite3_progress_handler(opened, WorkLimit::kStepsPerCheck, should_stop, limit_.get());
}

void Database::distrust() const {
  sqlite3_db_config(get(), SQLITE_DBCONFIG_DEFENSIVE, 1, nullptr);
  sqlite3_db_config(get(), SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, nullptr);
  sqlite3_db_config(get(), SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, nullptr);
  sqlite3_db_config(get(), SQLITE_DBCONFIG_ENABLE_VIEW, 0, nullptr);
  // Its virtual tables then cannot be opened. These two only take apart a text that they are given.
  std::array<const char*, 3> kept = {"json_each", "json_tree", nullptr};
  sqlite3_drop_modules(get(), kept.data());
}

Database Database::open_read_only(const std::filesystem::path& path, bool is_cut_off) {
  // "immutable" keeps SQLite from writing and locking, but also from looking at the side files.
  auto copy = needs_recovery(path) ? std::make_unique<TemporaryFolder>() : nullptr;
  const std::filesystem::path whole = copy ? copy->path() / "copy" : path;
  const std::uintmax_t size = copy ? copy_recovered(path, whole) : std::filesystem::file_size(path);
  Database database(file_uri(whole) + "?immutable=1", SQLITE_OPEN_READONLY);
  // The copy loses its name at once, so that a kill leaves nothing behind.
  copy.reset();
  database.distrust();
  if (is_cut_off) {
    // Only so does SQLite accept fewer pages than the header says. The file stays read-only.
    sqlite3_db_config(database.get(), SQLITE_DBCONFIG_DEFENSIVE, 0, nullptr);
    sqlite3_db_config(database.get(), SQLITE_DBCONFIG_WRITABLE_SCHEMA, 1, nullptr);
  }
  database.is_cut_off_ = is_cut_off;
  database.stored_size_ = size;
  database.limit_->units_left = WorkLimit::for_file_of(static_cast<std::int64_t>(size));
  database.execute("PRAGMA cell_size_check = ON");
  if (const auto column = computed_column(database))
    throw Error("its column " + *column + " is computed by SQL in the file, which is never run");
  return database;
}

Database Database::open_own(const std::filesystem::path& path) {
  return {file_uri(path) + "?immutable=1", SQLITE_OPEN_READONLY};
}

Database Database::create(const std::filesystem::path& path) {
  return {path.empty() ? "" : file_uri(path) + "?nolock=1",
          SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE};
}

Database Database::open_to_recover(const std::filesystem::path& path) {
  // "nolock" would refuse a write-ahead log.
  Database database(file_uri(path) + "?vfs=unix-none", SQLITE_OPEN_READWRITE);
  database.distrust();
  return database;
}

void Database::execute(const std::string& sql) const {
  if (sqlite3_exec(get(), sql.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK)
    fail(get(), *limit_);
}

std::int64_t Database::integer(std::string_view query) const {
  Statement statement = prepare(query);
  return statement.step() ? statement.integer(0) : 0;
}

bool Database::has_table(std::string_view name) const {
  return prepare("SELECT 1 FROM sqlite_master WHERE type = 'table' AND name = ?").bind(name).step();
}

void Database::charge(std::int64_t units) const {
  limit_->units_left -= units;
  if (limit_->is_used_up()) throw Error(kTooMuchWork);
}

void Database::cancel_on(std::stop_token stop) {
  limit_->stop = std::move(stop);
}

}  // namespace warpsight::sqlite

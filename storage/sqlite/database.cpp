#include "storage/sqlite/database.h"

#include <new>

#include "storage/model/error.h"
#include "storage/model/text.h"

namespace warpsight::sqlite {
namespace {

[[noreturn]] void fail(sqlite3* database) {
  const int code = sqlite3_errcode(database);
  if (code == SQLITE_INTERRUPT) throw Cancelled();
  if (code == SQLITE_NOMEM) throw std::bad_alloc();
  throw Error(sqlite3_errmsg(database));
}

std::string file_uri(const std::filesystem::path& path) {
  const std::string absolute = std::filesystem::absolute(path).generic_string();
  std::string uri = absolute.starts_with('/') ? "file://" : "file:///";
  for (const char c : absolute) {
    if (c == '%' || c == '?' || c == '#') {
      uri += c == '%' ? "%25" : c == '?' ? "%3f" : "%23";
    } else {
      uri += c;
    }
  }
  return uri;
}

}  // namespace

Statement::Statement(sqlite3* database, std::string_view sql)
    : statement_(nullptr, sqlite3_finalize) {
  sqlite3_stmt* prepared = nullptr;
  const char* tail = nullptr;
  const char* end = sql.data() + sql.size();
  if (sqlite3_prepare_v2(database, sql.data(), static_cast<int>(sql.size()), &prepared, &tail) !=
      SQLITE_OK) {
    fail(database);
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

bool Statement::step() {
  const int status = sqlite3_step(get());
  if (status == SQLITE_ROW) return true;
  if (status != SQLITE_DONE) fail(sqlite3_db_handle(get()));
  sqlite3_reset(get());
  bound_ = 0;
  return false;
}

std::string_view Statement::bytes(int column) const {
  const auto* data = reinterpret_cast<const char*>(sqlite3_column_text(get(), column));
  if (data == nullptr) return {};
  return {data, static_cast<std::size_t>(sqlite3_column_bytes(get(), column))};
}

std::string Statement::text(int column) const {
  return valid_utf8(bytes(column));
}

Statement& Statement::check(int status) {
  if (status != SQLITE_OK) fail(sqlite3_db_handle(get()));
  return *this;
}

Database::Database(const std::string& name, int flags) : database_(nullptr, sqlite3_close_v2) {
  sqlite3* opened = nullptr;
  const int status = sqlite3_open_v2(name.c_str(), &opened,
                                     flags | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, nullptr);
  database_.reset(opened);
  if (status != SQLITE_OK) fail(opened);
  sqlite3_limit(opened, SQLITE_LIMIT_ATTACHED, 0);
}

Database Database::open_read_only(const std::filesystem::path& path) {
  // "immutable" would miss the changes that a writer has left in a write-ahead log.
  std::error_code missing;
  const auto log_size = std::filesystem::file_size(path.string() + "-wal", missing);
  if (!missing && log_size > 0) {
    throw Error(
        "its newest data is still in the -wal file beside it; close the program that writes it, or "
        "run sqlite3 on it with 'PRAGMA wal_checkpoint'");
  }
  Database database(file_uri(path) + "?immutable=1", SQLITE_OPEN_READONLY);
  sqlite3_db_config(database.get(), SQLITE_DBCONFIG_DEFENSIVE, 1, nullptr);
  sqlite3_db_config(database.get(), SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, nullptr);
  sqlite3_db_config(database.get(), SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, nullptr);
  sqlite3_db_config(database.get(), SQLITE_DBCONFIG_ENABLE_VIEW, 0, nullptr);
  database.execute("PRAGMA cell_size_check = ON");
  return database;
}

Database Database::create(const std::filesystem::path& path) {
  return {path.empty() ? "" : file_uri(path) + "?nolock=1",
          SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE};
}

void Database::execute(const std::string& sql) const {
  if (sqlite3_exec(get(), sql.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK) fail(get());
}

std::int64_t Database::integer(std::string_view query) const {
  Statement statement = prepare(query);
  return statement.step() ? statement.integer(0) : 0;
}

bool Database::has_table(std::string_view name) const {
  return prepare("SELECT 1 FROM sqlite_master WHERE type = 'table' AND name = ?").bind(name).step();
}

void Database::cancel_on(std::stop_token stop) {
  stop_ = std::make_unique<std::stop_token>(std::move(stop));
  const auto stopped = [](void* token) {
    return static_cast<std::stop_token*>(token)->stop_requested() ? 1 : 0;
  };
  sqlite3_progress_handler(get(), 100'000, stopped, stop_.get());
}

}  // namespace warpsight::sqlite

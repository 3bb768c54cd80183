#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

#include <sqlite3.h>

#include "storage/sqlite/work_limit.h"

namespace warpsight::sqlite {

// Thin owners of SQLite's handles. Every failure is thrown as Error with SQLite's message, or as
// Cancelled.
class Statement {
 public:
  Statement(sqlite3* database, std::string_view sql, WorkLimit& limit);

  // Binds the next parameter. Text is copied.
  Statement& bind(std::int64_t value);
  Statement& bind(double value);
  Statement& bind(std::string_view value);
  Statement& bind_null();
  // A value of another statement's row, whatever its type.
  Statement& bind_column(const Statement& row, int column);
  template <class T>
  Statement& bind(const std::optional<T>& value) {
    return value ? bind(*value) : bind_null();
  }

  // Moves to the next row. After the last it is ready to be bound and run again.
  bool step();
  // Binds the values and runs a statement that gives no rows.
  template <class... Values>
  void run(const Values&... values) {
    (bind(values), ...);
    step();
  }

  bool is_null(int column) const { return sqlite3_column_type(get(), column) == SQLITE_NULL; }
  std::int64_t integer(int column) const { return sqlite3_column_int64(get(), column); }
  double real(int column) const { return sqlite3_column_double(get(), column); }
  // The value as it is stored, valid until the next step.
  std::string_view bytes(int column) const;
  // The value as valid UTF-8. NULL is empty.
  std::string text(int column) const;
  std::optional<std::int64_t> maybe_integer(int column) const {
    return is_null(column) ? std::nullopt : std::optional(integer(column));
  }

  sqlite3_stmt* get() const { return statement_.get(); }

 private:
  Statement& check(int status);

  std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)> statement_;
  WorkLimit* limit_;
  int bound_ = 0;
};

class Database {
 public:
  // Opens a file that another program may have written. It is not written, no file appears beside
  // it, and it needs no locks. Nothing that it holds is run, and reading it costs at most a
  // multiple of its size. If a part of it is in a -wal or -journal file, a recovered copy is read
  // in its place.
  // A file that `is_cut_off` opens too, but SQL fails where it meets a lost page.
  static Database open_read_only(const std::filesystem::path& path, bool is_cut_off = false);
  // Opens a file that we wrote and that nobody changes. Its views work, and it is never opened
  // again by name.
  static Database open_own(const std::filesystem::path& path);
  // An empty path gives a private database that is gone once closed.
  static Database create(const std::filesystem::path& path);
  // Opens a file so that SQLite applies its side files to it. The caller keeps other programs out.
  static Database open_to_recover(const std::filesystem::path& path);

  Statement prepare(std::string_view sql) const { return {get(), sql, *limit_}; }
  void execute(const std::string& sql) const;
  std::int64_t integer(std::string_view query) const;
  bool has_table(std::string_view name) const;
  // Makes running statements throw Cancelled when a stop is requested.
  void cancel_on(std::stop_token stop);

  // The bytes on disk that open_read_only() has it from.
  std::uintmax_t stored_size() const { return stored_size_; }

  bool is_cut_off() const { return is_cut_off_; }
  // Counts work that is done past SQLite against its WorkLimit.
  void charge(std::int64_t units) const;
  // For the user's own queries, once the file's pages have been checked.
  void lift_work_limit() { limit_->units_left = WorkLimit().units_left; }

  sqlite3* get() const { return database_.get(); }

 private:
  Database(const std::string& name, int flags);

  void distrust() const;

  std::uintmax_t stored_size_ = 0;
  bool is_cut_off_ = false;
  std::unique_ptr<WorkLimit> limit_ = std::make_unique<WorkLimit>();
  std::unique_ptr<sqlite3, decltype(&sqlite3_close_v2)> database_;
};

// Whether `head` is the start of an SQLite file.
inline bool has_sqlite_header(std::string_view head) {
  return head.starts_with(std::string_view("SQLite format 3\0", 16));
}

}  // namespace warpsight::sqlite

#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/progress.h"
#include "storage/model/string_pool.h"
#include "storage/sqlite/database.h"

namespace warpsight::nsight {

// The rows of one table, read front to back. Columns are numbered as they were asked for.
class Rows {
 public:
  Rows(sqlite::Statement statement, Progress& progress, std::int64_t about)
      : statement_(std::move(statement)), progress_(progress), about_(about) {}

  // Reports progress, and throws Cancelled.
  bool next();

  // Empty unless the cell holds a number.
  std::optional<std::int64_t> number(int column) const;
  std::int64_t number_or(int column, std::int64_t otherwise) const {
    return number(column).value_or(otherwise);
  }
  double real(int column) const { return statement_.real(column); }
  // Valid until the next row.
  std::string_view bytes(int column) const { return statement_.bytes(column); }
  std::string text(int column) const { return statement_.text(column); }

 private:
  sqlite::Statement statement_;
  Progress& progress_;
  std::int64_t about_;
  std::int64_t done_ = 0;
};

// A profiler's database, in which any table or column may be absent.
class Tables {
 public:
  Tables(const sqlite::Database& database, Progress& progress)
      : database_(database), progress_(progress) {}

  bool has(std::string_view table) const { return database_.has_table(table); }
  bool has_column(std::string_view table, std::string_view column) const;
  std::int64_t about_how_many_rows(std::string_view table) const;
  std::vector<std::string> names() const;
  // Those that have rows, and that nothing has been selected from.
  std::vector<std::string> unread() const;

  // An absent table has no rows, and an absent column is NULL. Where tools and versions name a
  // column differently, "a|b" reads the first that exists and is not NULL. With `only`, the rows
  // are those whose first column has that value.
  Rows select(std::string_view table, std::initializer_list<std::string_view> columns,
              std::optional<std::int64_t> only = {}) const;

  // Loads the table of numbered strings that the other tables refer to.
  void load_strings(std::string_view table, std::string_view column = "value");
  std::optional<std::string_view> string(std::optional<std::int64_t> id) const;

 private:
  std::string expression_for(std::string_view table, std::string_view names) const;

  const sqlite::Database& database_;
  Progress& progress_;
  mutable std::set<std::string, std::less<>> selected_;
  StringPool strings_;
  std::unordered_map<std::int64_t, StringId> string_ids_;
};

}  // namespace warpsight::nsight

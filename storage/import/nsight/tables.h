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
#include "storage/import/nsight/rows.h"
#include "storage/model/string_pool.h"
#include "storage/sqlite/database.h"

namespace warpsight::nsight {

// A profiler's database, in which any table or column may be absent.
class Tables {
 public:
  Tables(const sqlite::Database& database, Progress& progress)
      : database_(database), progress_(progress) {}

  bool has(std::string_view table) const { return database_.has_table(table); }
  bool has_column(std::string_view table, std::string_view column) const;
  std::int64_t about_how_many_rows(std::string_view table) const;
  // Reads the whole table.
  std::int64_t how_many_rows(std::string_view table) const;
  std::vector<std::string> names() const;
  // Those that have rows, and that nothing has been selected from.
  std::vector<std::string> unread() const;

  // An absent table has no rows, and an absent column is NULL. Where tools and versions name a
  // column differently, "a|b" reads the first that exists and is not NULL. With `only`, the rows
  // are those whose first column has that value.
  Rows select(std::string_view table, std::initializer_list<std::string_view> columns,
              std::optional<std::int64_t> only = {}) const;
  // The same, for a table in which only the first `own_count` columns differ from row to row. See
  // ByShape.
  Rows select_alike(std::string_view table, std::size_t own_count,
                    std::initializer_list<std::string_view> columns,
                    sqlite::Selection::TakeIds take_ids = nullptr) const;
  // Those that were selected from, and have lost rows since the file is cut off.
  const std::set<std::string>& cut_off() const { return cut_off_; }

  // Loads the table of numbered strings that the other tables refer to.
  void load_strings(std::string_view table, std::string_view column = "value");
  std::optional<std::string_view> string(std::optional<std::int64_t> id) const;

 private:
  Rows read(const sqlite::Selection& selection) const;
  std::string expression_for(std::string_view table, const std::vector<std::string>& names) const;

  const sqlite::Database& database_;
  Progress& progress_;
  mutable std::set<std::string, std::less<>> selected_;
  mutable std::set<std::string> cut_off_;
  StringPool strings_;
  std::unordered_map<std::int64_t, StringId> string_ids_;
};

}  // namespace warpsight::nsight

#pragma once

#include <string_view>
#include <vector>

#include "analysis/tables/op_table.h"
#include "base/name_filter.h"
#include "report/tables/columns.h"

namespace warpsight {

// Every column of the op table. Shares are of the totals of `table`.
std::vector<ColumnOf<OpRow>> op_columns(const OpTable& table);

struct RowChoice {
  std::vector<Kind> kinds;  // Empty for all.
  NameFilter filter;

  bool accepts(const OpRow& row) const;
};

// Numbers fall and text rises. `key` is a column's, with or without "_ns". Throws Error for any
// other.
void sort_rows(OpTable& table, std::string_view key);
// The full keys of columns that are named with or without "_ns". Throws Error for an unknown one.
std::vector<std::string> column_keys(const std::vector<std::string>& written);

}  // namespace warpsight

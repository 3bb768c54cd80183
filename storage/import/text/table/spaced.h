#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "storage/import/text/table/header.h"

namespace warpsight::text {

// Splits a row whose cells are set apart by blanks, though they may hold blanks themselves.
// It takes the first of three readings in which every cell looks as its column says:
// 1. by position under the table's rule, which alone places empty cells for certain;
// 2. at gaps of two blanks or more, for rows that were indented anew;
// 3. word by word, for rows whose blanks were collapsed.
// `starts` are the offsets of the columns in the rule, or empty.
std::optional<std::vector<std::string>> split_spaced(std::string_view line,
                                                     const std::vector<Column>& columns,
                                                     const std::vector<std::size_t>& starts);

}  // namespace warpsight::text

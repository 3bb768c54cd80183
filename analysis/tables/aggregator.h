#pragma once

#include "analysis/tables/op_table.h"

namespace warpsight {

// Sums a timeline into rows by the rules in docs/reference/numbers.md, the largest first.
std::vector<OpRow> aggregate(const Timeline& timeline, const TableSpec& spec,
                             const std::stop_token& stop);

}  // namespace warpsight

#pragma once

#include <vector>

#include "analysis/compare/comparison.h"
#include "report/tables/columns.h"

namespace warpsight {

// Every column of a changed row. The ratio, interval and verdict are of the change that ranks it.
std::vector<ColumnOf<RowChange>> change_columns();

// The columns for people, less those that no row has a value in. `what` heads the names. Unless
// they must be `sortable`, both call counts share a column.
std::vector<ColumnOf<RowChange>> columns_to_show(const RowChanges& rows, const std::string& what,
                                                 bool sortable = false);

// A row for each metric that a side has.
Grid metrics_grid(const Comparison& comparison);

}  // namespace warpsight

#pragma once

#include <vector>

#include "analysis/tables/call_tree.h"
#include "report/tables/columns.h"

namespace warpsight {

// The columns refer to `tree`, which must outlive them.
std::vector<ColumnOf<CallTree::Index>> call_tree_columns(const CallTree& tree);
// Every node with its depth, parents first, for export.
Grid call_tree_grid(const CallTree& tree);

}  // namespace warpsight

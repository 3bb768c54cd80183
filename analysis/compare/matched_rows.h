#pragma once

#include "analysis/compare/matching.h"
#include "analysis/compare/row_labels.h"

namespace warpsight {

// The groups of a Matching as lists. Each holds all of the time once.
struct MatchedRows {
  RowChanges by_op;     // With what each op runs as its children. Empty unless both sides have ops.
  RowChanges by_name;   // Kernels or host calls, whichever op they belong to.
  RowChanges by_class;  // Of GPU work, with the kernels as children.
};

// Sums the groups into rows. `named` are the rows of the same runs paired by name, which have the
// figures that groups lack.
MatchedRows matched_rows(const Matching& matching, const Samples& samples, const RowChanges& named,
                         const RowLabels& labels);

}  // namespace warpsight

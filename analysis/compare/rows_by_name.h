#pragma once

#include "analysis/compare/row_labels.h"

namespace warpsight {

// Pairs the rows of two sides by their names alone, which is all that a table offers. A side's rows
// are summed over ranks and averaged over samples. Only self CPU time gets a value per step.
RowChanges rows_by_name(const Samples& samples, RowMeasure measure, const RowLabels& labels);

}  // namespace warpsight

#pragma once

#include "analysis/compare/row_labels.h"
#include "analysis/compare/samples.h"

namespace warpsight {

// Pairs the rows of two sides by their names alone, which is all that a table offers. A side's rows
// are summed over ranks and averaged over samples. Only self CPU time gets a value per step.
RowChanges rows_by_name(const Samples& samples, RowMeasure measure, const RowLabels& labels);

// GPU time by class, where not all runs have timelines. Empty if a table was cut short or lists no
// kernels, since its classes would be incomplete.
RowChanges classes_of_tables(const Samples& samples);

}  // namespace warpsight

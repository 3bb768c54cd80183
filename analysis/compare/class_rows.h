#pragma once

#include "analysis/compare/samples.h"

namespace warpsight {

// GPU time by class, where not all runs have timelines. Empty if a table was cut short or lists no
// kernels, since its classes would be incomplete.
RowChanges classes_of_tables(const Samples& samples);

}  // namespace warpsight

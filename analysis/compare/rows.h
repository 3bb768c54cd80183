#pragma once

#include <vector>

#include "analysis/compare/samples.h"
#include "analysis/tables/columns.h"

namespace warpsight {

// Pairs the rows of two sides by name. A side's rows are summed over ranks and averaged over
// samples.
std::vector<RowChange> compare_rows(const std::vector<Sample>& before,
                                    const std::vector<Sample>& after, RowMeasure measure);

// The same rows in the same order, with another time as the one compared.
std::vector<RowChange> measured_by(std::vector<RowChange> rows, RowMeasure measure);

// How the GPU work that an op launched has changed, kernel by kernel. `all` gives the short names.
std::vector<RowChange> compare_work(const RowChange& op, const std::vector<RowChange>& all);

// Why a row is there, in a few words: "same op, other kernels", "before only".
std::string describe_match(const RowChange& row);

std::vector<ColumnOf<RowChange>> change_columns(RowMeasure measure);

}  // namespace warpsight

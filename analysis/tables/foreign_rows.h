#pragma once

#include <vector>

#include "storage/model/run.h"

// The rows of profiles that are neither traces nor printed tables.
namespace warpsight {

// Whether a run is what a sampling profiler such as py-spy wrote, with no events beside its
// samples.
bool is_sampled_profile(const Run& run);
// A row for each function, with the time that threads ran in it and below it.
std::vector<SummaryRow> sampled_rows(const Timeline& timeline);

// Whether a run's summary has a row for each node of a tree, so that names repeat.
bool is_tree_of_rows(const Run& run);
// Sums the rows of one name and kind. Attributes, of which some are sums too, stay only with a
// name that has one row.
std::vector<SummaryRow> rows_joined_by_name(const std::vector<SummaryRow>& rows);

}  // namespace warpsight

#pragma once

#include <string>

#include "storage/model/spilled_timeline.h"

namespace warpsight {

// The first rows of a run's table, as text. A run of more than `most_loaded` events is not loaded,
// and its table has only counts, total times and longest times.
std::string closing_table(const SpilledRun& run, std::size_t most_loaded = 2'000'000);

}  // namespace warpsight

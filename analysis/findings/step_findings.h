#pragma once

#include <functional>
#include <vector>

#include "analysis/findings/overview.h"

namespace warpsight {

// Says where the time of some windows goes, with the same parts in the same order each time.
using Accountant = std::function<std::vector<TimePart>(const std::vector<Interval>&)>;

// Adds the findings of slow steps, and of the set-up before the steady ones.
void add_step_findings(Overview& overview, const Accountant& parts_in);

}  // namespace warpsight

#pragma once

#include <string>
#include <utility>

#include "analysis/findings/overview.h"

namespace warpsight {

// What bounds the run, as a code and in words. It follows from the account of the focus, or for a
// table from its findings. `table` is of the focus.
std::pair<Bound, std::string> headline_of(const Overview& overview, const OpTable& table);

}  // namespace warpsight

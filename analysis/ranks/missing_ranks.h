#pragma once

#include <string>
#include <vector>

#include "storage/model/run.h"

namespace warpsight {

// "only 5 of its 8 ranks are open (not 2, 6 to 7)", or empty if no rank is known to be missing. A
// job that does not give its size has at least the ranks below its highest.
std::string missing_ranks(const std::vector<const Run*>& job);

}  // namespace warpsight

#pragma once

#include <string>
#include <vector>

#include "storage/model/run.h"

namespace warpsight {

// "only 5 of its 8 ranks are open, and ranks 2, 6 to 7 are missing". Empty if none is known to be.
// A job that does not give its size has at least the ranks below its highest.
std::string missing_ranks(const std::vector<const Run*>& job);

}  // namespace warpsight

#pragma once

#include <vector>

#include "analysis/ranks/clocks.h"

namespace warpsight {

struct MatchedCall {
  std::size_t run = 0;
  Interval span;  // On the job's clock.
  const Call* call = nullptr;
};

// The calls that are one collective, or a send and its receive. Two or more, by run.
using Match = std::vector<MatchedCall>;

// Matches a channel's calls across ranks: by number where it has them, else by order where that
// fits the times, else by time.
std::vector<Match> match_calls(const Channel& channel, const Clocks& clocks);

}  // namespace warpsight

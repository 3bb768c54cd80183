#pragma once

#include <vector>

#include "analysis/ranks/channels.h"

// Puts ranks on one clock.
//
// A collective ends at about the same moment on every rank, however far apart they entered it. So
// the ends that two ranks share give the offset between their clocks, and a chain of such pairs
// reaches ranks that share nothing, as the stages of a pipeline do.
namespace warpsight {

// How far a rank may seem to enter a collective after another has left it.
inline constexpr Nanos kClockJitter = 20'000;

struct Clocks {
  // By run: what to add to its times to put them on the job's clock, which starts at 0.
  std::vector<Nanos> offsets;
  // By run. Only the times of runs with the same number can be compared.
  std::vector<std::size_t> islands;
  // How far apart the ends that gave the offsets usually remain, in the worst pair.
  Nanos error = 0;
};

Clocks align_clocks(const std::vector<RunPtr>& runs, const std::vector<Channel>& channels);

}  // namespace warpsight

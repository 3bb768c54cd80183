#pragma once

#include <cstdint>
#include <ctime>

namespace warpsight::bench {

// Plays a user on the Memory page of a simulated run, prints a row, and says whether the targets
// are met.
bool time_memory_frames(std::int64_t allocations, clockid_t clock);

}  // namespace warpsight::bench

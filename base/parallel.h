#pragma once

#include <cstddef>
#include <functional>

namespace warpsight {

// How many threads can run at once, within the process's CPU affinity.
std::size_t core_count();

// Calls work(0) ... work(count - 1) on all cores, handing them out in order. The first exception
// stops further calls and is rethrown.
void parallel_for(std::size_t count, const std::function<void(std::size_t)>& work);

}  // namespace warpsight

#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>

namespace warpsight {

// How many threads can run at once, within the process's CPU affinity.
std::size_t core_count();

// Calls work(0) ... work(count - 1) on all cores, handing them out in order. The first exception
// stops further calls and is rethrown.
void parallel_for(std::size_t count, const std::function<void(std::size_t)>& work);

// Like parallel_for, but many small pieces are handed out in batches, and a few large ones singly.
template <class Work>
void in_batches(std::size_t count, const Work& work) {
  const std::size_t batch = count / 1024 + 1;
  parallel_for((count + batch - 1) / batch, [&](std::size_t number) {
    for (std::size_t i = number * batch; i < std::min(count, (number + 1) * batch); ++i) work(i);
  });
}

}  // namespace warpsight

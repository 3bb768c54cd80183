#pragma once

#include <algorithm>

#include "base/parallel.h"

namespace warpsight {

// Like parallel_for, but many small pieces are handed out in batches, and a few large ones singly.
template <class Work>
void in_batches(std::size_t count, const Work& work) {
  const std::size_t batch = count / 1024 + 1;
  parallel_for((count + batch - 1) / batch, [&](std::size_t number) {
    for (std::size_t i = number * batch; i < std::min(count, (number + 1) * batch); ++i) work(i);
  });
}

}  // namespace warpsight

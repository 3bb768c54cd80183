#pragma once

#include <cstddef>
#include <vector>

#include "storage/model/run.h"

namespace warpsight {

// One benchmark, measured with the profiler off and on.
struct ProfilerCost {
  std::size_t off = 0;  // Positions in Run::measurements.
  std::size_t on = 0;
  double ratio = 1;  // On over off.
};

// Pairs the measurements whose labels differ only in saying that profiling is off or on.
std::vector<ProfilerCost> profiler_costs(const Run& run);

}  // namespace warpsight

#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "collector/record/recorder.h"

namespace warpsight {

struct OverheadRequest {
  collector::Program program;
  std::size_t runs = 5;  // At each level.
  // If it is set, a run's time is the last that the program prints after this text.
  std::string timed_after;
  std::filesystem::path cupti;
  std::uint64_t seed = 0;
};

struct OverheadLevel {
  std::string name;
  std::vector<Nanos> times;
  std::vector<Nanos> cpu_times;
  std::int64_t events = 0;  // Of the last run.
};

// Runs the program without the collector, which is the first level, and at each level of capture.
// Every round has all levels, in random order.
std::vector<OverheadLevel> measure_overhead(const OverheadRequest& request, Progress& progress);

}  // namespace warpsight

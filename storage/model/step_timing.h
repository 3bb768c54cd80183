#pragma once

#include <cstdint>

#include "base/time.h"

namespace warpsight {

// What a clock measured of a run's later steps, while nothing was being captured.
struct StepTiming {
  std::int64_t steps = 0;  // All that the run made.
  std::int64_t timed_steps = 0;
  // Those of them that ran beside the other program, and count as usual ones unless they stood out.
  std::int64_t side_by_side = 0;
  Nanos time = 0;               // Of the timed steps together.
  Nanos lost = 0;               // The part of that in which other programs kept it from a core.
  bool takes_out_lost = false;  // Whether the steps would surely have been that much shorter.
  Nanos outside = 0;  // From the start to the end of warm-up, and from the last step to the exit.

  Nanos step_time(bool without_lost) const {
    return (time - (without_lost ? lost : 0)) / timed_steps;
  }
};

}  // namespace warpsight

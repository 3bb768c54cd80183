#pragma once

#include <vector>

#include "analysis/index/coverage.h"
#include "analysis/index/gpu_activity.h"

namespace warpsight {

// What a GPU did in a window. Each moment counts once, in the first part that applies, so the
// parts add up to the window.
struct TimeSplit {
  Nanos compute = 0;
  Nanos exposed_communication = 0;
  Nanos exposed_copies = 0;
  Nanos idle = 0;

  Nanos busy() const { return compute + exposed_communication + exposed_copies; }
  Nanos total() const { return busy() + idle; }
  bool operator==(const TimeSplit&) const = default;
};

// The timed work of one GPU, from all its streams, in order of start.
std::vector<EventId> work_of(const Timeline& timeline, const StreamTracks& streams);

// Splits any window of one GPU's time, in logarithmic time.
class GpuLayers {
 public:
  GpuLayers(const Timeline& timeline, const std::vector<EventId>& work);

  TimeSplit split(Interval window) const;
  Nanos communication() const { return communication_.total(); }
  Nanos communication_in(Interval window) const { return communication_.within(window); }

 private:
  Coverage compute_;
  Coverage communication_;
  Coverage kernels_;
  Coverage busy_;
};

}  // namespace warpsight

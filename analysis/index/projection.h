#pragma once

#include <span>
#include <vector>

#include "storage/model/timeline.h"

// What the host's events mean on the GPU.
namespace warpsight {

// The GPU work that has a launch, in the order of the launches' ids.
class Launches {
 public:
  // `timeline` must outlive this.
  explicit Launches(const Timeline& timeline);

  std::span<const EventId> all() const { return work_; }
  // The work launched during a host event, on its thread. Logarithmic.
  std::span<const EventId> during(EventId event) const;

 private:
  const Timeline& timeline_;
  std::vector<EventId> work_;
};

// Each host range as a span on each GPU, from the first to the last work launched inside it.
struct Projection {
  std::vector<ProcessId> gpus;  // Sorted. Each has the track of `spans` at its index.
  Timeline spans;               // Only times and tracks: enough for Lanes.
  std::vector<EventId> ranges;  // What each span stands for.
};

// Empty if the profiler has projected the ranges itself. Linear in the events, but for sorting.
Projection project_ranges(const Timeline& timeline, const Launches& launches);

}  // namespace warpsight

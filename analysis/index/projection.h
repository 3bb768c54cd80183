#pragma once

#include <span>
#include <vector>

#include "analysis/index/backward_calls.h"
#include "storage/model/timeline.h"

// What the host's events mean on the GPU.
namespace warpsight {

// The GPU work that has a launch, in the order of the launches' ids.
class Launches {
 public:
  // `timeline` must outlive this.
  explicit Launches(const Timeline& timeline);

  std::span<const EventId> all() const { return work_; }
  const std::vector<BackwardCall>& backward() const { return backward_; }
  std::span<const EventId> by(IdRange<EventId> calls) const;
  // The work launched during a host event or a Python frame: on its thread, and then on the
  // autograd threads that it waited for.
  std::vector<EventId> during(EventId event) const;

 private:
  const Timeline& timeline_;
  std::vector<EventId> work_;
  std::vector<BackwardCall> backward_;
};

// Each host range as a span on each GPU, from the first to the last work launched inside it.
struct Projection {
  std::vector<ProcessId> gpus;  // Sorted. Each has the track of `spans` at its index.
  Timeline spans;               // Only times and tracks: enough for Lanes.
  std::vector<EventId> ranges;  // What each span stands for.
};

// Adds an event with no more than Lanes needs.
void add_span(Timeline& spans, Interval time);

// Whether the host has ranges that the profiler has not projected itself.
bool lacks_gpu_ranges(const Timeline& timeline);
// Empty unless lacks_gpu_ranges(). Linear in the events, but for sorting.
Projection project_ranges(const Timeline& timeline, const Launches& launches);

}  // namespace warpsight

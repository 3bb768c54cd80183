#pragma once

#include <limits>
#include <map>
#include <vector>

#include "storage/model/timeline.h"

namespace warpsight {

// The union in time of some events. It keeps their ids and not their times, in five bytes an event.
class Coverage {
 public:
  Coverage() = default;
  // `timeline` must outlive it. Untimed events cover nothing.
  Coverage(const Timeline& timeline, std::vector<EventId> events);

  // The events by start, without those that end no later than an earlier one.
  const std::vector<EventId>& events() const { return events_; }
  Nanos total() const { return stops_.back().covered; }
  // The two queries below take logarithmic time.
  Nanos up_to(Nanos time) const;
  Nanos within(Interval window) const { return up_to(window.end) - up_to(window.begin); }

  std::size_t memory_bytes() const {
    return events_.size() * sizeof(EventId) + stops_.size() * sizeof(Stop) +
           grid_.size() * sizeof(Nanos);
  }

 private:
  static constexpr std::size_t kStride = 16;

  struct Stop {
    Nanos time;
    Nanos covered;
  };

  static constexpr Stop kBeginning{std::numeric_limits<Nanos>::min(), 0};

  Nanos search(Nanos time) const;

  const Timeline* timeline_ = nullptr;
  std::vector<EventId> events_;
  std::vector<Stop> stops_ = {kBeginning};  // Before every kStride events, and after the last.
  // up_to() of each multiple of 2^grid_shift_, which is all that a zoomed-out picture asks for.
  std::vector<Nanos> grid_;
  int grid_shift_ = 0;
};

// When each GPU is busy, by its process.
std::map<ProcessId, Coverage> coverage_by_gpu(const Timeline& timeline);

}  // namespace warpsight

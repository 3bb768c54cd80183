#pragma once

#include <map>
#include <vector>

#include "storage/model/timeline.h"

namespace warpsight {

// When any of some events runs. It answers as Coverage does, in a fifth of the memory, since it
// keeps their ids and not their times.
class BusyIndex {
 public:
  // `timeline` must outlive the index.
  BusyIndex(const Timeline& timeline, std::vector<EventId> events);

  Nanos total() const { return stops_.back().covered; }
  // Both are logarithmic.
  Nanos up_to(Nanos time) const;
  Nanos within(Interval window) const { return up_to(window.end) - up_to(window.begin); }

  std::size_t memory_bytes() const {
    return events_.size() * sizeof(EventId) + stops_.size() * sizeof(Stop);
  }

 private:
  static constexpr std::size_t kStride = 16;

  struct Stop {
    Nanos time;
    Nanos covered;
  };

  const Timeline* timeline_;
  std::vector<EventId> events_;  // By start, and only those that end after all before them.
  std::vector<Stop> stops_;      // Before every kStride events, and after the last.
};

// For each process that has GPU work.
std::map<ProcessId, BusyIndex> index_gpu_work(const Timeline& timeline);

}  // namespace warpsight

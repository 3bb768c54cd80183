#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "storage/model/ids.h"

namespace warpsight {

// One stretch of time that a finding is about, such as one gap of a GPU.
struct Occurrence {
  Nanos time = 0;
  EventId event = kNoEvent;
  Interval where;
};

// Adds up the occurrences of a finding, and keeps the largest as its evidence.
class Occurrences {
 public:
  void add(const Occurrence& one) {
    constexpr std::size_t kKept = 10;
    if (one.time <= 0) return;
    total_ += one.time;
    ++count_;
    if (largest_.size() == kKept && one.time <= largest_.back().time) return;
    largest_.insert(std::ranges::upper_bound(largest_, one.time, std::greater(), &Occurrence::time),
                    one);
    if (largest_.size() > kKept) largest_.pop_back();
  }

  // Time that is no occurrence of its own.
  void add_time(Nanos time) { total_ += time; }

  Nanos total() const { return total_; }
  std::int64_t count() const { return count_; }
  const Occurrence& largest() const { return largest_.front(); }
  const std::vector<Occurrence>& largest_few() const { return largest_; }
  std::vector<EventId> events() const {
    std::vector<EventId> events;
    events.reserve(largest_.size());
    for (const Occurrence& one : largest_) {
      if (one.event != kNoEvent) events.push_back(one.event);
    }
    return events;
  }

 private:
  Nanos total_ = 0;
  std::int64_t count_ = 0;
  std::vector<Occurrence> largest_;
};

}  // namespace warpsight

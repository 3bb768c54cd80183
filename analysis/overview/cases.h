#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "storage/model/ids.h"

namespace warpsight {

// Adds up the cases of a finding, and keeps the largest as its evidence.
class Cases {
 public:
  struct Case {
    Nanos time = 0;
    EventId event = kNoEvent;
    Interval where;
  };

  void add(const Case& one) {
    constexpr std::size_t kKept = 10;
    if (one.time <= 0) return;
    total_ += one.time;
    ++count_;
    if (largest_.size() == kKept && one.time <= largest_.back().time) return;
    largest_.insert(std::ranges::upper_bound(largest_, one.time, std::greater(), &Case::time), one);
    if (largest_.size() > kKept) largest_.pop_back();
  }

  // Time that is no case of its own.
  void add_time(Nanos time) { total_ += time; }

  Nanos total() const { return total_; }
  std::int64_t count() const { return count_; }
  const Case& largest() const { return largest_.front(); }
  const std::vector<Case>& largest_few() const { return largest_; }
  std::vector<EventId> events() const {
    std::vector<EventId> events;
    events.reserve(largest_.size());
    for (const Case& one : largest_) {
      if (one.event != kNoEvent) events.push_back(one.event);
    }
    return events;
  }

 private:
  Nanos total_ = 0;
  std::int64_t count_ = 0;
  std::vector<Case> largest_;
};

}  // namespace warpsight

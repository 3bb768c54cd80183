#pragma once

#include <functional>
#include <map>
#include <string_view>
#include <vector>

#include "storage/model/timeline.h"

namespace warpsight {

// Whether a kernel is communication: NCCL, RCCL and the like.
bool is_collective(std::string_view kernel_name);
// For each symbol, whether it is such a kernel.
std::vector<bool> collective_symbols(const Timeline& timeline);

// When GPU work was launched, or when it started if the trace lacks its launch.
Nanos launch_time(const Timeline& timeline, EventId work);
std::optional<ProcessId> launching_process(const Timeline& timeline, EventId work);

// The time that two intervals share.
Nanos overlap(Interval a, Interval b);

// Sorted intervals that do not touch, with the time that they cover in any window.
class Coverage {
 public:
  Coverage() = default;
  explicit Coverage(std::vector<Interval> intervals);

  // `interval` must not begin before any that came earlier.
  void append(Interval interval);

  Nanos total() const { return before_.back(); }
  // Logarithmic.
  Nanos within(Interval window) const { return up_to(window.end) - up_to(window.begin); }

 private:
  Nanos up_to(Nanos time) const;

  std::vector<Interval> intervals_;
  std::vector<Nanos> before_ = {0};  // The time covered by the intervals before each.
};

// The processes that have GPU work.
std::vector<ProcessId> gpus_of(const Timeline& timeline);

using StreamTracks = std::vector<const Track*>;
std::map<ProcessId, StreamTracks> streams_by_gpu(const Timeline& timeline);

// When some streams run work, or only the work whose symbol is `counted`.
Coverage busy_time(const Timeline& timeline, const StreamTracks& streams,
                   const std::vector<bool>* counted = nullptr);
// The same as busy_time().total(), with no memory for each event.
Nanos busy_total(const Timeline& timeline, const StreamTracks& streams);

}  // namespace warpsight

#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "analysis/steps/steps.h"
#include "storage/model/ids.h"

// Cutting a process's work at given moments, and testing whether the pieces are alike.
namespace warpsight {

// What a process asked for, in order: its GPU work by launch, or with none its ops.
class WorkLog {
 public:
  WorkLog(const Timeline& timeline, ThreadId thread);

  bool is_on_gpu() const { return is_on_gpu_; }
  const std::vector<EventId>& events() const { return events_; }
  const std::vector<Nanos>& times() const { return times_; }
  // When the last of it is done.
  Nanos end() const { return end_; }
  // The positions of what was asked for in `span`.
  IdRange<std::size_t> during(Interval span) const;
  std::int64_t size_of(Interval span) const;

 private:
  bool is_on_gpu_ = false;
  std::vector<EventId> events_;
  std::vector<Nanos> times_;
  Nanos end_ = 0;
};

// The start of every `stride`th event.
std::vector<Nanos> starts_of(const Timeline& timeline, std::span<const EventId> events,
                             std::size_t stride = 1);
// A step between each two neighbouring bounds, numbered from 1.
std::vector<Step> steps_between(const std::vector<Nanos>& bounds);
// Whether three in four of the steps hold about as much work as is usual, and none is a sliver.
// With no work at all, they must take about as long.
bool are_regular(const std::vector<Step>& steps, const WorkLog& work);
// The share of the work from the first step to the last that lies in the steps' own spans. With no
// work, the share of the time.
double share_inside(const std::vector<Step>& steps, const WorkLog& work);

struct PeriodicTail {
  std::size_t length = 0;
  std::size_t period = 0;  // 0 if nothing repeats often enough.
};

// The longest end of `events` whose names are one pattern at least `repeats` times over. Linear.
PeriodicTail periodic_tail(const Timeline& timeline, std::span<const EventId> events,
                           std::size_t repeats);

// The rounds of a run with no steps, numbered from 1, if most of its ops repeat the same number of
// times. A round may be a layer, so rounds only guide the matching and give no step time.
std::vector<Step> repeated_rounds(const Timeline& timeline);

}  // namespace warpsight

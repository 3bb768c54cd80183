#pragma once

#include <functional>
#include <utility>

#include "base/parallel.h"
#include "storage/build/spilled_sort.h"
#include "storage/model/spilled_timeline.h"

// What a template over AnyTimeline needs in order to serve a Timeline and a SpilledTimeline alike.
namespace warpsight {

// New columns, which keep their values where the timeline keeps its own.
template <class Id, class T>
Column<Id, T> new_column(const Timeline& /*like*/, std::size_t size = 0, T value = {}) {
  return {size, value};
}
template <class Id, class T>
SpilledColumn<Id, T> new_column(const SpilledTimeline& like, std::size_t size = 0, T value = {}) {
  return {like.scratch(), size, value};
}
inline std::vector<bool> new_bits(const Timeline& /*like*/, std::size_t size) {
  return std::vector<bool>(size);
}
inline SpilledList<bool> new_bits(const SpilledTimeline& like, std::size_t size) {
  return {like.scratch(), size, false};
}

// A stable sort of a list in memory. spilled_sort.h has the one for a SpilledList.
template <class List, class Less>
void sort_list(List& list, Less less) {
  sort_by_merging_runs(list.begin(), list.end(), less);
}

// Like parallel_for(), but on one thread for a Scratch.
inline void share_work(const Timeline& /*on*/, std::size_t count,
                       const std::function<void(std::size_t)>& work) {
  parallel_for(count, work);
}
inline void share_work(const SpilledTimeline& /*on*/, std::size_t count,
                       const std::function<void(std::size_t)>& work) {
  for (std::size_t i = 0; i < count; ++i) work(i);
}

inline std::pair<ArgSetId, OwnValues> set_and_values(const Timeline& timeline, EventId event) {
  const ArgsId args = timeline.events.args[event];
  return {timeline.args.set_of(args), timeline.args.own_values(args)};
}
inline std::pair<ArgSetId, OwnValues> set_and_values(const SpilledTimeline& timeline,
                                                     EventId event) {
  const SpilledArgs args = timeline.events.args[event];
  return {args.set, timeline.own_values(args)};
}

// Lets `update` change each value of a list, and removes those for which it returns false.
template <class T, template <class, class> class AnyColumn, class Update>
void update_list(AnyColumn<std::size_t, T>& list, const Update& update) {
  std::size_t kept = 0;
  for (T value : std::as_const(list)) {
    if (update(value)) list[kept++] = value;
  }
  list.shorten_to(kept);
}

// Makes the times of all but the events count from `origin`.
template <class AnyTimeline>
void shift_lists(AnyTimeline& timeline, Nanos origin) {
  for (auto& counter : timeline.counters) {
    for (std::size_t i = 0; i < counter.samples.size(); ++i) {
      const Counter::Sample sample = counter.samples[i];
      counter.samples[i] = Counter::Sample{sample.time - origin, sample.value};
    }
  }
  update_list(timeline.samples, [origin](StackSample& sample) {
    sample.time -= origin;
    return true;
  });
  update_list(timeline.allocations, [origin](Allocation& allocation) {
    if (allocation.allocated) *allocation.allocated -= origin;
    if (allocation.freed) *allocation.freed -= origin;
    return true;
  });
}

}  // namespace warpsight

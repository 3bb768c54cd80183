#include "views/timeline/ribbons.h"

#include <algorithm>

namespace warpsight {

std::vector<Interval> call_spans(const Scene& scene, std::span<const EventId> events,
                                 Interval window) {
  const Timeline& timeline = scene.timeline();
  std::vector<Interval> spans;
  for (const EventId event : events) {
    const EventId parent = timeline.parent(event);
    const bool is_launched = is_gpu_work(timeline.kind(event)) && parent != kNoEvent;
    const bool is_same_call = parent != kNoEvent && timeline.name(parent) == timeline.name(event);
    if (is_same_call || !window.contains(timeline.start(is_launched ? parent : event))) continue;
    const std::span<const EventId> work = scene.work_of(event);
    Interval& span = spans.emplace_back(timeline.interval(work.empty() ? event : work[0]));
    for (const EventId piece : work)
      span = {std::min(span.begin, timeline.start(piece)), std::max(span.end, timeline.end(piece))};
  }
  return spans;
}

std::vector<Ribbon> pair_calls(const std::vector<Interval>& before,
                               const std::vector<Interval>& after) {
  std::vector<Ribbon> ribbons;
  for (std::size_t i = 0; before.size() == after.size() && i < before.size(); ++i)
    ribbons.push_back({before[i], after[i]});
  return ribbons;
}

}  // namespace warpsight

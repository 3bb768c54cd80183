#include "analysis/index/coverage.h"

#include <algorithm>

#include "analysis/index/walks.h"
#include "base/merge_runs.h"

namespace warpsight {

Coverage::Coverage(const Timeline& timeline, std::vector<EventId> events)
    : timeline_(&timeline), events_(std::move(events)) {
  sort_by_merging_runs(events_.begin(), events_.end(),
                       [&](EventId a, EventId b) { return timeline.start(a) < timeline.start(b); });
  Stop reached = kBeginning;
  std::size_t kept = 0;
  for (const EventId event : events_) {
    const Interval time = timeline.interval(event);
    if (time.end <= reached.time || timeline.has_flag(event, kUntimed)) continue;
    if (kept > 0 && kept % kStride == 0) stops_.push_back(reached);
    events_[kept++] = event;
    reached = {time.end, reached.covered + time.end - std::max(time.begin, reached.time)};
  }
  events_.resize(kept);
  stops_.push_back(reached);

  const auto most_cells = static_cast<Nanos>(kept / (4 * kStride));
  if (most_cells == 0) return;
  while (reached.time >> grid_shift_ >= most_cells) ++grid_shift_;
  for (Nanos cell = 0; cell <= reached.time >> grid_shift_; ++cell)
    grid_.push_back(search(cell << grid_shift_));
}

Nanos Coverage::up_to(Nanos time) const {
  const Nanos cell = time >> grid_shift_;
  const bool is_on_grid = cell >= 0 && cell < std::ssize(grid_) && cell << grid_shift_ == time;
  return is_on_grid ? grid_[static_cast<std::size_t>(cell)] : search(time);
}

Nanos Coverage::search(Nanos time) const {
  const auto stop = std::ranges::upper_bound(stops_, time, {}, &Stop::time) - 1;
  auto [reached, covered] = *stop;
  for (auto i = static_cast<std::size_t>(stop - stops_.begin()) * kStride;
       i < events_.size() && reached < time; ++i) {
    const Interval next = timeline_->interval(events_[i]);
    covered += std::max<Nanos>(0, std::min(next.end, time) - std::max(next.begin, reached));
    reached = next.end;
  }
  return covered;
}

std::map<ProcessId, Coverage> coverage_by_gpu(const Timeline& timeline) {
  std::map<ProcessId, std::vector<EventId>> work_by_gpu;
  for (const Track& track : tracks_with(timeline, TrackRole::Stream)) {
    std::vector<EventId>& work = work_by_gpu[timeline.thread(track).process];
    std::size_t next = work.size();
    work.resize(next + track.events.size());
    for (const EventId event : track.events) work[next++] = event;
  }
  std::map<ProcessId, Coverage> indexes;
  for (auto& [gpu, work] : work_by_gpu) indexes.try_emplace(gpu, timeline, std::move(work));
  return indexes;
}

}  // namespace warpsight

#include "analysis/steps/unrecorded_work.h"

#include <algorithm>

namespace warpsight {
namespace {

// An idle GPU starts work within tens of microseconds of its launch.
constexpr Nanos kShortestWait = 100'000;
// A few small kernels on other streams can get ahead of the wait.
constexpr std::size_t kMostWorkBefore = 32;

std::vector<EventId> first_work(const Timeline& timeline, const StreamTracks& streams) {
  std::vector<EventId> work;
  for (const Track* stream : streams) {
    const std::size_t count = std::min(stream->events.size(), kMostWorkBefore);
    for (const EventId event :
         IdRange<EventId>{stream->events.first, stream->events.first + count}) {
      if (!timeline.has_flag(event, kUntimed)) work.push_back(event);
    }
  }
  std::ranges::stable_sort(work, {}, [&](EventId event) { return timeline.start(event); });
  work.resize(std::min(work.size(), kMostWorkBefore));
  return work;
}

// The longest part of a gap in which the host waited for the GPU, or `next` for its turn.
Interval wait_in(const Timeline& timeline, const HostActivity& host, Interval gap, EventId next) {
  const EventId launch = timeline.parent(next);
  if (launch == kNoEvent) return {};
  Interval longest{std::clamp(timeline.end(launch), gap.begin, gap.end), gap.end};
  for (const EventId call : entry_for(host.blocking_calls, *launching_process(timeline, next))) {
    if (timeline.start(call) >= gap.end) break;
    // A copy from pageable memory is staged before it starts, for about as long as it then runs.
    if (call == launch && gap.end - timeline.start(call) < 4 * timeline.duration(next)) continue;
    if (overlap(timeline.interval(call), gap) > longest.length())
      longest = {std::max(gap.begin, timeline.start(call)), std::min(gap.end, timeline.end(call))};
  }
  return longest;
}

}  // namespace

Interval unrecorded_work(const Timeline& timeline, const HostActivity& host,
                         const StreamTracks& streams) {
  Interval longest;
  Nanos busy = 0;
  Nanos busy_until = 0;
  for (const EventId event : first_work(timeline, streams)) {
    if (timeline.start(event) > busy_until) {
      const Interval wait = wait_in(timeline, host, {busy_until, timeline.start(event)}, event);
      const bool is_at_head = wait.begin < 2 * wait.length() && busy < wait.length() / 20;
      // A program that is still setting up has launched nothing earlier. Its first blocking call
      // may be the one that creates the context, and then allocations follow.
      const Interval head{0, wait.end};
      const Interval after{wait.end, timeline.start(event)};
      const bool is_start_up =
          host.set_up.within(head) + host.profiler.within(head) > wait.length() / 3 ||
          after.length() > wait.length() ||
          std::ranges::any_of(host.allocating, [after](const auto& entry) {
            return entry.second.within(after) > 0;
          });
      if (is_at_head && !is_start_up && wait.length() >= std::max(kShortestWait, longest.length()))
        longest = wait;
    }
    busy += timeline.duration(event);
    busy_until = std::max(busy_until, timeline.end(event));
  }
  return longest;
}

}  // namespace warpsight


#include <algorithm>

#include "analysis/index/gpu_activity.h"
#include "analysis/index/walks.h"
#include "analysis/names/traits.h"
#include "analysis/steps/stages.h"
#include "base/statistics.h"
#include "storage/model/replay.h"

namespace warpsight {
namespace {

// The GPU work that the steps can own: that of their process, on the GPUs that it uses. If it
// launches nothing, it only marks the steps of other processes, and all work counts.
class OwnWork {
 public:
  OwnWork(const Timeline& timeline, std::optional<ThreadId> thread) : timeline_(timeline) {
    for (const Track& track : thread ? host_tracks_around(timeline, *thread) : std::vector<Track>())
      calls_.push_back(track.events);
    const auto launches_on = [&](const Track* stream) {
      for (const EventId event : stream->events) {
        if (is_own_call(timeline.parent(event))) return true;
      }
      return false;
    };
    const std::map<ProcessId, StreamTracks> gpus = streams_by_gpu(timeline);
    for (const auto& [gpu, streams] : gpus) {
      if (std::ranges::any_of(streams, launches_on))
        streams_.insert(streams_.end(), streams.begin(), streams.end());
    }
    if (!streams_.empty()) return;
    calls_ = {timeline.all_events()};
    for (const auto& [gpu, streams] : gpus)
      streams_.insert(streams_.end(), streams.begin(), streams.end());
  }

  const StreamTracks& streams() const { return streams_; }
  bool has(EventId work) const {
    const EventId call = timeline_.parent(work);
    return !timeline_.has_flag(work, kUntimed) && (call == kNoEvent || is_own_call(call));
  }

 private:
  bool is_own_call(EventId call) const {
    const auto found = std::ranges::partition_point(
        calls_, [call](const IdRange<EventId>& track) { return track.last <= index_of(call); });
    return found != calls_.end() && found->contains(call);
  }

  const Timeline& timeline_;
  std::vector<IdRange<EventId>> calls_;
  StreamTracks streams_;
};

// A stream runs its work in order, so what has no launch and precedes all that has one is older
// than the recording. The stream with the most work speaks for the others.
Nanos end_of_earlier_work(const Timeline& timeline, const StreamTracks& streams) {
  const Track* busiest = nullptr;
  Nanos end = 0;
  for (const Track* stream : streams) {
    if (busiest != nullptr && stream->events.size() <= busiest->events.size()) continue;
    for (const EventId event : stream->events) {
      if (timeline.parent(event) == kNoEvent || timeline.has_flag(event, kUntimed)) continue;
      busiest = stream;
      end = timeline.start(event);
      break;
    }
  }
  return end;
}

class StepTimer {
 public:
  StepTimer(const Timeline& timeline, Steps& steps)
      : timeline_(timeline),
        steps_(steps),
        counts_(steps.all.size()),
        others_end_(steps.all.size() + 1) {
    for (Step& step : steps.all) step.window = step.span;
  }

  void add_gpu_work(const OwnWork& own) {
    for (Step& step : steps_.all) step.gpu_time = 0;
    for (const Track* stream : own.streams()) {
      for (const EventId event : stream->events) {
        if (own.has(event)) add_work(event);
      }
    }
  }

  void count_host_events() {
    for (const Track& track : host_tracks_around(timeline_, *steps_.thread)) {
      for (const EventId event : track.events) {
        const Nanos time = timeline_.start(event);
        const std::size_t i = first_to_end_after(time);
        if (i < counts_.size() && steps_.all[i].span.contains(time)) ++counts_[i].size;
      }
    }
  }

  void count_lost_launches(const std::vector<Nanos>& times) {
    for (const Nanos time : times) {
      const std::size_t i = first_to_end_after(time);
      if (i < counts_.size() && steps_.all[i].launches.contains(time)) ++counts_[i].lost;
    }
  }

  std::vector<StepCounts> finish() && {
    Nanos finished = 0;
    for (std::size_t i = 0; i < steps_.all.size(); ++i) {
      Step& step = steps_.all[i];
      // Work of no step that outlasts this one has not held it up.
      if (others_end_[i] < step.window.end)
        step.window.begin = std::max(step.window.begin, others_end_[i]);
      step.window.begin = std::max(step.window.begin, finished);
      finished = step.window.end = std::max(step.window.end, step.window.begin);
      if (i > 0 && step.number - 1 == steps_.all[i - 1].number)
        steps_.all[i - 1].pause = step.window.begin - steps_.all[i - 1].window.end;
    }
    return std::move(counts_);
  }

 private:
  // Events come in time order, so the answer is mostly the one given last.
  std::size_t first_to_end_after(Nanos time) {
    const std::vector<Step>& all = steps_.all;
    if (last_found_ < all.size() && all[last_found_].launches.contains(time)) return last_found_;
    const auto found = std::ranges::partition_point(
        all, [time](const Step& step) { return step.launches.end <= time; });
    return last_found_ = static_cast<std::size_t>(found - all.begin());
  }

  void add_work(EventId event) {
    const Nanos end = timeline_.end(event);
    const Nanos launched = launch_time(timeline_, event);
    const bool is_earlier =
        timeline_.parent(event) == kNoEvent && launched < steps_.earlier_work_end;
    const std::size_t i = is_earlier ? 0 : first_to_end_after(launched);
    if (is_earlier || i == counts_.size() || launched < steps_.all[i].launches.begin) {
      others_end_[i] = std::max(others_end_[i], end);
      return;
    }
    Step& step = steps_.all[i];
    step.window.end = std::max(step.window.end, end);
    *step.gpu_time += timeline_.duration(event);
    ++counts_[i].size;
  }

  const Timeline& timeline_;
  Steps& steps_;
  std::vector<StepCounts> counts_;
  // For each step, when the work ends that was launched just before it and belongs to none.
  std::vector<Nanos> others_end_;
  std::size_t last_found_ = 0;
};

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
  const EventId launch = launch_of(timeline, next);
  if (launch == kNoEvent) return {};
  Interval longest{std::clamp(timeline.end(launch), gap.begin, gap.end), gap.end};
  for (const EventId call : entry_for(host.blocking_calls, *launching_process(timeline, next))) {
    if (timeline.start(call) >= gap.end) break;
    // It may wait for XLA's own threads, and so says nothing of the GPU.
    if (has_trait(timeline.name(call), Trait::WaitsForXla)) continue;
    // A copy from pageable memory is staged before it starts, for about as long as it then runs.
    if (call == launch && gap.end - timeline.start(call) < 4 * timeline.duration(next)) continue;
    if (overlap(timeline.interval(call), gap) > longest.length())
      longest = {std::max(gap.begin, timeline.start(call)), std::min(gap.end, timeline.end(call))};
  }
  return longest;
}

// A recording that begins while the GPU is behind the host lacks the work that was launched before
// it. That shows as a long wait at its head: for work that was launched, or in a blocking call.
// Gives that wait, or an empty interval.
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

// A wait that the other steps have too is the program's own, and stays in the first.
bool is_usual_wait(const Steps& steps, Interval wait) {
  if (steps.all.size() < 2 || !steps.all[0].window.contains(wait.end)) return false;
  std::vector<Nanos> times;
  for (std::size_t i = 1; i < steps.all.size(); ++i) {
    if (steps.all[i].load.kind == steps.all[0].load.kind) times.push_back(steps.all[i].time());
  }
  if (times.empty()) return false;
  const Nanos usual = median_of(std::move(times));
  const Interval first = steps.all[0].window;
  return std::abs(first.length() - usual) < std::abs(first.end - wait.end - usual);
}

void leave_out(Interval wait, Steps& steps) {
  if (wait.length() <= 0 || is_usual_wait(steps, wait)) return;
  steps.unrecorded_work = wait;
  for (Step& step : steps.all) {
    if (step.window.begin >= wait.end) return;
    if (step.window.end <= wait.end) step.state = StepState::Partial;
    step.window.begin = std::min(wait.end, step.window.end);
  }
}

}  // namespace

std::vector<StepCounts> time_steps(const Timeline& timeline, const HostActivity& host,
                                   Steps& steps) {
  const OwnWork own(timeline, steps.thread);
  steps.earlier_work_end = end_of_earlier_work(timeline, own.streams());
  StepTimer timer(timeline, steps);
  if (!steps.all.empty() && own.streams().empty()) {
    timer.count_host_events();
  } else if (!steps.all.empty()) {
    timer.add_gpu_work(own);
    timer.count_lost_launches(entry_for(host.lost_launches, process_of(timeline, *steps.thread)));
  }
  std::vector<StepCounts> counts = std::move(timer).finish();
  leave_out(unrecorded_work(timeline, host, own.streams()), steps);
  return counts;
}

}  // namespace warpsight

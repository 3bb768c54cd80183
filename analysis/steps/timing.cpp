#include "analysis/steps/timing.h"

#include <algorithm>

#include "analysis/index/gpu_activity.h"
#include "analysis/index/walks.h"
#include "analysis/steps/unrecorded_work.h"
#include "base/statistics.h"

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

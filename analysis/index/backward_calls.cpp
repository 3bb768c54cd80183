#include "analysis/index/backward_calls.h"

#include <algorithm>
#include <map>

#include "analysis/index/arguments.h"
#include "analysis/index/walks.h"
#include "analysis/names/traits.h"
#include "base/text.h"

namespace warpsight {
namespace {

enum class Role : std::uint8_t {
  None,
  Node,      // Of the autograd graph.
  Range,     // It may be open around backward(). Old traces call such a range an op.
  Landmark,  // A range whose name says that its thread runs the training loop.
};

Role role_of(std::string_view name, Kind kind) {
  if (!owns_work(kind) || has_trait(name, Trait::AtenOp) || has_trait(name, Trait::GlooCollective))
    return Role::None;
  if (has_trait(name, Trait::AutogradNode)) return Role::Node;
  return has_trait(name, Trait::TrainingLoop) ? Role::Landmark : Role::Range;
}

struct HostThread {
  const Track* track = nullptr;
  bool is_autograd = false;
  bool has_landmark = false;
  std::map<ProcessId, std::int64_t> kernels;  // Launched, by GPU.
};

class Finder {
 public:
  explicit Finder(const Timeline& timeline) : timeline_(timeline), roles_(timeline, role_of) {}

  std::vector<BackwardCall> find() && {
    for (const Track& track : tracks_with(timeline_, TrackRole::Host))
      threads_.push_back(survey(track));
    if (std::ranges::none_of(threads_, &HostThread::is_autograd)) return {};
    count_kernels();
    std::map<ProcessId, std::vector<const HostThread*>> others;
    for (const HostThread& thread : threads_) {
      if (!thread.is_autograd) others[process_of(thread)].push_back(&thread);
    }
    for (const HostThread& thread : threads_) {
      if (!thread.is_autograd || thread.kernels.empty()) continue;
      if (const Track* caller = calling_thread(thread, others[process_of(thread)]))
        add_calls(thread.track->events, *caller);
    }
    std::ranges::stable_sort(calls_, {}, &BackwardCall::caller);
    return std::move(calls_);
  }

 private:
  ProcessId process_of(const HostThread& thread) const {
    return timeline_.thread(*thread.track).process;
  }
  bool is_outermost(EventId event) const {
    return timeline_.parent(event) == kNoEvent && !timeline_.has_flag(event, kUntimed);
  }
  // The index of the first of `events` to start at `time` or later.
  std::size_t first_from(IdRange<EventId> events, Nanos time) const {
    const Nanos* starts = timeline_.events.start.begin();
    return static_cast<std::size_t>(
        std::lower_bound(starts + events.first, starts + events.last, time) - starts);
  }

  HostThread survey(const Track& track) const {
    HostThread thread{&track, contains(timeline_.thread(track).name, "pt_autograd")};
    for (const EventId event : track.events) {
      if (thread.is_autograd) break;
      const Role its = roles_[event];
      if (its == Role::Landmark) thread.has_landmark = true;
      if (its == Role::Node) thread.is_autograd = is_outermost(event);
    }
    return thread;
  }

  void count_kernels() {
    for (const Track& stream : tracks_with(timeline_, TrackRole::Stream)) {
      IdRange<EventId> calls;  // Of the thread of the last launch.
      std::int64_t* count = nullptr;
      for (const EventId work : stream.events) {
        const EventId launch = timeline_.parent(work);
        if (launch == kNoEvent || timeline_.kind(work) != Kind::Kernel) continue;
        if (count == nullptr || !calls.contains(launch)) {
          const std::size_t thread =
              index_of(timeline_.track_of(launch));  // Host tracks are first.
          if (thread >= threads_.size()) continue;
          calls = threads_[thread].track->events;
          count = &threads_[thread].kernels[timeline_.thread(stream).process];
        }
        ++*count;
      }
    }
  }

  // A trace does not say which thread called backward(). It is taken to be one that marks the
  // training loop, or else the one that launches most on the same GPU, as the forward pass does.
  static const Track* calling_thread(const HostThread& autograd,
                                     const std::vector<const HostThread*>& others) {
    const ProcessId gpu = std::ranges::max_element(autograd.kernels, {}, [](const auto& entry) {
                            return entry.second;
                          })->first;
    const Track* best = nullptr;
    std::pair<bool, std::int64_t> best_rank = {false, 0};
    for (const HostThread* other : others) {
      const auto found = other->kernels.find(gpu);
      const std::pair rank(other->has_landmark, found == other->kernels.end() ? 0 : found->second);
      if (rank <= best_rank) continue;
      best = other->track;
      best_rank = rank;
    }
    return best;
  }

  // While it waits, the calling thread runs the nodes that are on the CPU. They call nothing.
  EventId range_around(EventId event) const {
    EventId range = kNoEvent;
    for (; event != kNoEvent; event = timeline_.parent(event)) {
      if (roles_[event] == Role::Node) {
        range = kNoEvent;
      } else if (range == kNoEvent && roles_[event] != Role::None) {
        range = event;
      }
    }
    return range;
  }

  void add_calls(IdRange<EventId> rest, const Track& caller) {
    const auto skip_to_outermost = [&] {
      while (rest.size() > 0 && !is_outermost(*rest.begin())) ++rest.first;
    };
    skip_to_outermost();
    while (rest.size() > 0) {
      const std::size_t first = rest.first;
      const Nanos time = timeline_.start(*rest.begin());
      const EventId range = range_around(timeline_.innermost_around(caller, {time, time + 1}));
      // The answer holds until that range ends or the calling thread starts something else.
      Nanos until = range == kNoEvent ? INT64_MAX : timeline_.end(range);
      const auto next = id_at<EventId>(first_from(caller.events, time + 1));
      if (caller.events.contains(next)) until = std::min(until, timeline_.start(next));
      rest.first = first_from({first + 1, rest.last}, until);
      skip_to_outermost();
      if (range != kNoEvent) calls_.push_back({range, {first, rest.first}});
    }
  }

  const Timeline& timeline_;
  BySymbol<Role> roles_;
  std::vector<HostThread> threads_;  // By track.
  std::vector<BackwardCall> calls_;
};

}  // namespace

std::vector<BackwardCall> backward_calls(const Timeline& timeline) {
  if (std::ranges::count(timeline.tracks, TrackRole::Stream, &Track::role) == 0) return {};
  return Finder(timeline).find();
}

}  // namespace warpsight

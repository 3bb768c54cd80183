#include "analysis/overview/host_activity.h"

#include <algorithm>

#include "analysis/names/name_marks.h"
#include "storage/model/merge_runs.h"

namespace warpsight {
namespace {

// The driver sets itself up inside whichever call first needs it. Such a call takes this long,
// where it otherwise takes microseconds.
constexpr Nanos kSlowFirstCall = 1'000'000;
// Libraries create their handles in a later cudaFree or cudaMalloc, which takes longer still.
constexpr Nanos kSlowAllocation = 100'000'000;

bool blocks_the_host(std::string_view call, std::string_view copy) {
  return !contains(call, "Async") ? contains(call, "Memcpy") && !contains(copy, "DtoD")
                                  : contains(copy, "-> Pageable");
}

class Collector {
 public:
  explicit Collector(const Timeline& timeline)
      : timeline_(timeline), calls_(timeline.symbols.size()) {
    for (const Symbol& symbol : timeline.symbols)
      activities_.push_back(activity_named(timeline.strings[symbol.name], symbol.kind));
  }

  HostActivity collect() && {
    for (const Track& track : timeline_.tracks) {
      if (track.role == TrackRole::Stream) add_stream(track);
      if (track.role <= TrackRole::Overhead) add_host_track(track);
    }
    add_slow_first_calls();
    add_ops_that_load();
    for (auto& [thread, events] : data_loading_)
      result_.data_loading[thread] = EventCover(timeline_, std::move(events));
    for (auto& [process, calls] : result_.blocking_calls) {
      sort_by_merging_runs(calls.begin(), calls.end(), [this](EventId a, EventId b) {
        return timeline_.end(a) < timeline_.end(b);
      });
    }
    result_.warm_up = EventCover(timeline_, std::move(warm_up_));
    result_.profiler = EventCover(timeline_, std::move(profiler_));
    return std::move(result_);
  }

 private:
  struct Calls {
    std::int64_t count = 0;
    Nanos time = 0;
    EventId first = kNoEvent;
  };

  std::size_t symbol_of(EventId event) const { return index_of(timeline_.events.symbol[event]); }

  void count(EventId event) {
    Calls& calls = calls_[symbol_of(event)];
    ++calls.count;
    calls.time += timeline_.duration(event);
    if (calls.first == kNoEvent || timeline_.start(event) < timeline_.start(calls.first))
      calls.first = event;
  }

  void add_host_track(const Track& track) {
    for (const EventId event : track.events) {
      if (timeline_.has_flag(event, kUntimed | kUnclosed)) continue;
      count(event);
      const Activity activity = activities_[symbol_of(event)];
      if (activity == Activity::DataLoading) data_loading_[track.thread].push_back(event);
      if (activity == Activity::WarmUp) warm_up_.push_back(event);
      if (activity == Activity::Profiler) profiler_.push_back(event);
      if (activity == Activity::Synchronising)
        result_.blocking_calls[timeline_.thread(track).process].push_back(event);
      if (timeline_.duration(event) >= kSlowAllocation &&
          (is_allocation_call(timeline_.name(event), timeline_.kind(event)) ||
           contains(timeline_.name(event), "StreamCreate")))
        slow_allocations_.push_back(event);
    }
  }

  void add_stream(const Track& track) {
    for (const EventId event : track.events) {
      const EventId call = timeline_.parent(event);
      if (call == kNoEvent || timeline_.has_flag(event, kUntimed)) continue;
      count(event);
      if (timeline_.kind(event) == Kind::Memcpy &&
          blocks_the_host(timeline_.name(call), timeline_.name(event))) {
        const Track& caller = timeline_.track(timeline_.track_of(call));
        result_.blocking_calls[timeline_.thread(caller).process].push_back(call);
      }
    }
  }

  // A library's first call loads its kernels, and does much else that leaves no record.
  void add_ops_that_load() {
    for (const EventId record : std::vector(warm_up_)) {
      EventId op = timeline_.parent(record);
      for (int level = 0; level < 3 && op != kNoEvent && timeline_.kind(op) != Kind::Op; ++level)
        op = timeline_.parent(op);
      if (op == kNoEvent || timeline_.kind(op) != Kind::Op) continue;
      const Calls& calls = calls_[symbol_of(op)];
      const Nanos duration = timeline_.duration(op);
      // With no other call to compare, only an op of the framework is small enough to blame whole.
      const bool stands_out = calls.count > 1
                                  ? duration / 10 > (calls.time - duration) / (calls.count - 1)
                                  : timeline_.name(op).starts_with("aten::");
      if (stands_out) warm_up_.push_back(op);
    }
  }

  void add_slow_first_calls() {
    for (const Calls& calls : calls_) {
      const EventId first = calls.first;
      if (first == kNoEvent) continue;
      const EventId call = timeline_.kind(first) == Kind::Kernel ? timeline_.parent(first) : first;
      const bool may_wait = contains_any(
          timeline_.name(call), {"Synchronize", "Memcpy", "GraphLaunch", "Profiler", "Wait"});
      if (timeline_.kind(call) == Kind::Api && !may_wait &&
          timeline_.duration(call) >= kSlowFirstCall)
        warm_up_.push_back(call);
    }
    // Many slow allocations are a habit of the program, and not its start.
    if (slow_allocations_.size() <= 8)
      warm_up_.insert(warm_up_.end(), slow_allocations_.begin(), slow_allocations_.end());
  }

  const Timeline& timeline_;
  std::vector<Activity> activities_;  // By symbol.
  std::vector<Calls> calls_;          // By symbol.
  std::map<ThreadId, std::vector<EventId>> data_loading_;
  std::vector<EventId> warm_up_;
  std::vector<EventId> profiler_;
  std::vector<EventId> slow_allocations_;
  HostActivity result_;
};

Activity activity_of_overhead(std::string_view name) {
  if (contains_any(name, {"Loading", "Compiler", "JIT"})) return Activity::WarmUp;
  // A full command buffer is the GPU holding the host back, and unnamed records could be anything.
  if (contains_any(name, {"Command Buffer Full", "Unrecognized", "Unknown"})) return Activity::None;
  return Activity::Profiler;
}

}  // namespace

Activity activity_named(std::string_view name, Kind kind) {
  if (kind == Kind::Overhead) return activity_of_overhead(name);
  if (kind == Kind::Api) {
    if (contains(name, "Synchronize")) return Activity::Synchronising;
    const bool sets_up = contains_any(name, {"ModuleLoad", "LibraryLoad", "CtxCreate", "cuInit",
                                             "PrimaryCtxRetain", "GraphInstantiate", "cuLink"});
    return sets_up ? Activity::WarmUp : Activity::None;
  }
  if (kind != Kind::Op && kind != Kind::Range && kind != Kind::Python) return Activity::None;
  if (name.starts_with("enumerate(DataLoader)") ||
      (contains(name, "dataloader.py") && name.ends_with("__next__")))
    return Activity::DataLoading;
  const bool compiles =
      contains_any(name, {"(dynamo_timed)", "compile_inner", "backend_compile", "CompileProgram"});
  return compiles ? Activity::WarmUp : Activity::None;
}

bool is_pageable_copy(std::string_view name, Kind kind) {
  return kind == Kind::Memcpy && contains(name, "Pageable");
}

bool is_allocation_call(std::string_view name, Kind kind) {
  return kind == Kind::Api && contains_any(name, {"Malloc", "Alloc", "Free"});
}

EventCover::EventCover(const Timeline& timeline, std::vector<EventId> events) {
  std::ranges::sort(events, {}, [&](EventId event) {
    return std::tuple(timeline.start(event), -timeline.duration(event), event);
  });
  coverage_ = Coverage(timeline, std::move(events));
}

EventId EventCover::largest_in(const Timeline& timeline, Interval window) const {
  EventId largest = kNoEvent;
  Nanos most = 0;
  auto event = std::ranges::partition_point(
      events(), [&](EventId before) { return timeline.end(before) <= window.begin; });
  for (; event != events().end() && timeline.start(*event) < window.end; ++event) {
    const Nanos covered = overlap(timeline.interval(*event), window);
    if (covered > most) largest = *event;
    most = std::max(most, covered);
  }
  return largest;
}

HostActivity host_activity(const Timeline& timeline) {
  return Collector(timeline).collect();
}

}  // namespace warpsight

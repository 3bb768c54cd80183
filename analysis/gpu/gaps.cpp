#include "analysis/gpu/gaps.h"

#include <algorithm>

#include <fmt/core.h>

#include "analysis/host/host_gap.h"
#include "analysis/index/gpu_activity.h"
#include "analysis/index/walks.h"
#include "analysis/names/activities.h"
#include "analysis/names/traits.h"
#include "base/units.h"
#include "storage/model/replay.h"

namespace warpsight {
namespace {

// Dispatching an op and launching its kernel takes tens of microseconds.
constexpr Nanos kLongestLaunchGap = 1'000'000;

struct CauseText {
  std::string_view code;
  std::string_view title;
  std::string_view clause;
};

constexpr std::array<CauseText, kGapCauseCount> kCauses = {{
    {"data_loading", "Data loading", "while the host loaded data"},
    {"sync_stall", "After a synchronising call", "after the host had waited for it"},
    {"pageable_copy", "Pageable copy", "while the host staged a copy of pageable memory"},
    {"warm_up", "Warm-up", "while the host set up, loaded or compiled code"},
    {"recompilation", "Compiling again", "while the host compiled or loaded code"},
    {"allocator", "Allocating and freeing", "while the driver allocated or freed memory"},
    {"garbage_collection", "Garbage collection", "while Python collected garbage"},
    {"profiler_overhead", "The profiler", "while the profiler did its own work"},
    {"launching", "Launching too slowly", "until the host launched more work"},
    {"host_work", "Other host work", "while the host did other work"},
    {"queued", "Already launched", "although the next work had been launched"},
    {"earlier_work", "Work that the file lacks",
     "only in the file: it ran work that was launched earlier"},
    {"other_work", "Waiting for other work",
     "while the host waited for another GPU or thread, or for work that the trace lacks"},
    {"unknown", "Unknown", "for an unknown cause: the trace lacks the next launch"},
}};

// The call that was waiting for the GPU when the gap began, and returned before it ended.
EventId call_that_drained(const Timeline& timeline, const HostActivity& host, ProcessId process,
                          Interval gap) {
  const std::vector<EventId>& calls = entry_for(host.blocking_calls, process);
  auto call = std::ranges::partition_point(
      calls, [&](EventId earlier) { return timeline.end(earlier) < gap.begin; });
  for (; call != calls.end() && gap.contains(timeline.end(*call)); ++call) {
    if (timeline.start(*call) <= gap.begin) return *call;
  }
  return kNoEvent;
}

// A synchronising call that goes on waiting for most of a long gap. Once the GPU is idle, a call
// that waited only for it would return within microseconds.
EventId call_that_outlasts(const Timeline& timeline, const HostActivity& host, ProcessId process,
                           Interval gap) {
  if (gap.length() < 2 * kLongWait) return kNoEvent;
  const std::vector<EventId>& calls = entry_for(host.blocking_calls, process);
  const auto call = std::ranges::partition_point(calls, [&](EventId earlier) {
    return timeline.end(earlier) <= gap.begin + gap.length() / 2;
  });
  const bool outlasts = call != calls.end() &&
                        overlap(timeline.interval(*call), gap) > gap.length() / 2 &&
                        has_trait(timeline.name(*call), Trait::OnlyWaitsForDevice);
  return outlasts ? *call : kNoEvent;
}

}  // namespace

std::string_view cause_code(GapCause cause) {
  return kCauses[index_of(cause)].code;
}

std::string_view cause_title(GapCause cause) {
  return kCauses[index_of(cause)].title;
}

Gaps::Gaps(const Timeline& timeline, std::shared_ptr<const HostActivity> host, const Steps& steps,
           const std::vector<EventId>& work)
    : timeline_(&timeline),
      host_(std::move(host)),
      first_(work.front()),
      last_(work.front()),
      set_up_until_(kMaxTime),
      unrecorded_work_(steps.unrecorded_work) {
  bounds_.reserve(work.size());
  for (const EventId event : work) {
    if (timeline.start(event) > timeline.end(last_)) bounds_.push_back({last_, event});
    if (timeline.end(event) > timeline.end(last_)) last_ = event;
  }
  const auto steady = std::ranges::find_if(steps.all, &Step::is_steady);
  if (steady == steps.all.end()) return;
  const bool has_warm_up = steps.count(StepState::WarmUp) > 0;
  if (has_warm_up) steady_from_ = steady->window.begin;
  // What the very first step loads, it loads for the first time.
  set_up_until_ = has_warm_up ? steady->window.begin : steady->window.end;
}

Interval Gaps::span_of(Bounds gap) const {
  return {timeline_->end(gap.before), timeline_->start(gap.next)};
}

// The host activities that can explain a gap. Where two overlap, the time is the first one's: the
// profiler works inside set-up calls and makes them slow, and set-up allocates.
struct Gaps::Candidates {
  std::array<GapCause, 5> causes;
  std::array<const IntervalSet*, 5> covers;

  // The time of `span` that goes to each cause, and then what none of them covers.
  std::array<Nanos, 6> times_in(Interval span) const {
    std::array<Nanos, 6> times{};
    visit_layers(covers, span, [&times](std::size_t layer, IntervalSet::Piece piece) {
      times[layer] += piece.span.length();
    });
    return times;
  }
};

Gaps::Candidates Gaps::candidates_for(const Gap& gap) const {
  const ProcessId process = process_of(*timeline_, *gap.thread);
  const bool is_early = gap.span.begin < set_up_until_;
  return {{GapCause::Profiler, GapCause::GarbageCollection, GapCause::DataLoading,
           is_early ? GapCause::WarmUp : GapCause::Recompilation, GapCause::Allocator},
          {&host_->profiler, &entry_for(host_->collecting_garbage, process),
           &entry_for(host_->data_loading, *gap.thread),
           is_early ? &host_->set_up : &host_->compiling, &entry_for(host_->allocating, process)}};
}

// Gives the gap to the activity that has most of it, if together they cover over a third.
bool Gaps::blame_activity(Gap& gap) const {
  const Candidates candidates = candidates_for(gap);
  Nanos at_most = 0;
  for (const IntervalSet* cover : candidates.covers)
    at_most += cover->total() == 0 ? 0 : cover->within(gap.span);
  if (at_most <= gap.span.length() / 3) return false;
  const std::array<Nanos, 6> times = candidates.times_in(gap.span);
  if (gap.span.length() - times.back() <= gap.span.length() / 3) return false;
  const auto most =
      static_cast<std::size_t>(std::max_element(times.begin(), times.end() - 1) - times.begin());
  gap.cause = candidates.causes[most];
  gap.explained = times[most];
  gap.culprit = candidates.covers[most]->largest_in(gap.span);
  return true;
}

std::array<Gaps::Share, kGapCauseCount> Gaps::divide(const Gap& gap) const {
  std::array<Share, kGapCauseCount> shares;
  const auto add = [&](GapCause cause, Nanos time, EventId event) {
    Share& share = shares[index_of(cause)];
    share = {share.time + time, share.time > 0 || event == kNoEvent ? share.event : event};
    if (share.event == kNoEvent) share.event = gap.next;
  };
  Nanos rest = gap.span.length();
  const std::optional<Candidates> candidates =
      gap.thread ? std::optional(candidates_for(gap)) : std::nullopt;
  if (candidates &&
      (gap.cause == GapCause::HostWork || std::ranges::count(candidates->causes, gap.cause) > 0)) {
    const std::array<Nanos, 6> times = candidates->times_in(gap.span);
    for (std::size_t i = 0; i < candidates->causes.size(); ++i) {
      if (times[i] > 0)
        add(candidates->causes[i], times[i], candidates->covers[i]->largest_in(gap.span));
    }
    rest = times.back();
  } else {
    add(gap.cause, gap.explained, gap.culprit);
    rest -= gap.explained;
  }
  // Set-up and staging do much that leaves no record.
  const bool keeps_rest = gap.cause == GapCause::WarmUp || gap.cause == GapCause::PageableCopy ||
                          gap.cause == GapCause::EarlierWork;
  if (rest > 0)
    add(keeps_rest                 ? gap.cause
        : rest > kLongestLaunchGap ? GapCause::HostWork
                                   : GapCause::Launching,
        rest, kNoEvent);
  return shares;
}

void Gaps::visit_share(const Gap& gap, GapCause cause,
                       const std::function<void(Interval)>& visitor) const {
  // Most gaps are short waits for a launch, which are not divided.
  if (!gap.thread || gap.cause == GapCause::Queued) return;
  if (gap.cause == GapCause::Launching) return cause == gap.cause ? visitor(gap.span) : void();
  if (divide(gap)[index_of(cause)].time == 0) return;
  const Candidates candidates = candidates_for(gap);
  const auto wanted = static_cast<std::size_t>(std::ranges::find(candidates.causes, cause) -
                                               candidates.causes.begin());
  visit_layers(candidates.covers, gap.span, [&](std::size_t layer, IntervalSet::Piece piece) {
    if (layer == wanted) visitor(piece.span);
  });
}

Nanos Gaps::time_blocked(const Gap& gap, Interval span) const {
  const std::vector<EventId>& calls =
      entry_for(host_->blocking_calls, process_of(*timeline_, *gap.thread));
  auto call = std::ranges::partition_point(
      calls, [&](EventId earlier) { return timeline_->end(earlier) < span.begin; });
  Nanos time = 0;
  for (; call != calls.end() && timeline_->end(*call) <= span.end; ++call)
    time += overlap(timeline_->interval(*call), span);
  return time;
}

Gap Gaps::explain(Interval span, EventId next) const {
  const Timeline& timeline = *timeline_;
  Gap gap{span, span.length(), next};
  if (overlap(span, unrecorded_work_) > span.length() / 2)
    return {span, span.length(), next, kNoEvent, GapCause::EarlierWork};
  // After its last work, the GPU waits for the thread that launched that.
  const EventId launch = launch_of(timeline, next == kNoEvent ? last_ : next);
  if (launch == kNoEvent) return gap;
  gap.cause = GapCause::Queued;
  if (next != kNoEvent && timeline.end(launch) <= span.begin) return gap;

  const Track& track = timeline.track(timeline.track_of(launch));
  gap.thread = track.thread;
  if (blame_activity(gap)) return gap;
  if (next != kNoEvent) {
    const Nanos in_launch = overlap(timeline.interval(launch), span);
    if (in_launch > span.length() / 2 && is_pageable_copy(timeline.name(next), timeline.kind(next)))
      return {span, in_launch, next, launch, GapCause::PageableCopy, gap.thread};
    // A call that spans the whole gap, such as a graph's launch, may have queued its work long ago.
    if (in_launch == span.length() && timeline.start(launch) < span.begin) return gap;
    // Work that still waits long after its launch is not the host's to hurry.
    const Nanos queued = overlap({timeline.end(launch), kMaxTime}, span);
    if (queued > span.length() / 2 && queued >= kLongWait)
      return {span, queued, next, kNoEvent, GapCause::Queued, gap.thread};
  }
  const Nanos resumed = next == kNoEvent ? span.end : timeline.start(launch);
  const ProcessId process = timeline.thread(track).process;
  const EventId sync = call_that_drained(timeline, *host_, process, span);
  if (const EventId wait = call_that_outlasts(timeline, *host_, process, span);
      wait != kNoEvent && next != first_)
    return {span,      overlap(timeline.interval(wait), span), next, wait, GapCause::OtherWork,
            gap.thread};
  if (sync != kNoEvent && timeline.end(sync) <= resumed && next != kNoEvent) {
    const Nanos stall = overlap({timeline.end(sync), resumed}, span);
    // Without the call, the host would have been ahead only by the time that it waited there.
    if (stall <= std::max(kLongestLaunchGap, timeline.duration(sync)))
      return {span, stall, next, sync, GapCause::Synchronising, gap.thread};
  }
  // Imports and the building of a model leave no record, but they do not come again.
  const GapCause lengthy = span.end <= steady_from_ ? GapCause::WarmUp : GapCause::HostWork;
  gap.cause = span.length() > kLongestLaunchGap ? lengthy : GapCause::Launching;
  return gap;
}

void Gaps::for_each_span(Interval window,
                         const std::function<void(Interval, EventId)>& visitor) const {
  if (timeline_ == nullptr) return;
  const auto visit_inside = [&](Interval span, EventId next) {
    const Interval inside{std::max(span.begin, window.begin), std::min(span.end, window.end)};
    if (inside.length() > 0) visitor(inside, next);
  };
  visit_inside({0, timeline_->start(first_)}, first_);
  auto gap = std::ranges::partition_point(
      bounds_, [&](Bounds before) { return timeline_->start(before.next) <= window.begin; });
  for (; gap != bounds_.end() && timeline_->end(gap->before) < window.end; ++gap)
    visit_inside(span_of(*gap), gap->next);
  visit_inside({timeline_->end(last_), std::max(window.end, timeline_->wall)}, kNoEvent);
}

std::optional<Gap> Gaps::at_time(Nanos time) const {
  if (timeline_ == nullptr || time < 0 || time >= timeline_->wall) return std::nullopt;
  if (time < timeline_->start(first_)) return explain({0, timeline_->start(first_)}, first_);
  if (time >= timeline_->end(last_))
    return explain({timeline_->end(last_), timeline_->wall}, kNoEvent);
  const auto found =
      std::ranges::partition_point(bounds_, [&](Bounds gap) { return span_of(gap).end <= time; });
  if (found == bounds_.end() || !span_of(*found).contains(time)) return std::nullopt;
  return explain(span_of(*found), found->next);
}

void Gaps::visit(Interval window, const std::function<void(const Gap&)>& visitor) const {
  for_each_span(window, [&](Interval span, EventId next) { visitor(explain(span, next)); });
}

std::vector<Gap> Gaps::largest(std::size_t count, const std::vector<Interval>& windows) const {
  std::vector<std::pair<Interval, EventId>> heap;
  const auto rank = [](const auto& gap) { return std::pair(-gap.first.length(), gap.first); };
  for (const Interval window : windows) {
    for_each_span(window, [&](Interval span, EventId next) {
      if (count == 0 || (heap.size() == count && span.length() <= heap.front().first.length()))
        return;
      heap.emplace_back(span, next);
      std::ranges::push_heap(heap, {}, rank);
      if (heap.size() <= count) return;
      std::ranges::pop_heap(heap, {}, rank);
      heap.pop_back();
    });
  }
  std::ranges::sort_heap(heap, {}, rank);
  std::vector<Gap> gaps;
  gaps.reserve(heap.size());
  for (const auto& [span, next] : heap) gaps.push_back(explain(span, next));
  return gaps;
}

EventId host_work_behind(const Timeline& timeline, const Gap& gap) {
  if (gap.culprit != kNoEvent) return gap.culprit;
  if (!gap.thread || gap.cause == GapCause::Queued) return kNoEvent;
  return host_work_during(timeline, *gap.thread, gap.span);
}

MaybeNanos small_part_of(const Timeline& timeline, const Gap& gap, EventId behind) {
  // A blocking call is before its gap.
  if (behind == kNoEvent || behind != gap.culprit || gap.cause == GapCause::Synchronising)
    return std::nullopt;
  const Nanos own = overlap(timeline.interval(behind), gap.span);
  return own < gap.span.length() / 2 ? MaybeNanos(own) : std::nullopt;
}

std::string describe(const Timeline& timeline, const Gap& gap) {
  const EventId behind = host_work_behind(timeline, gap);
  const MaybeNanos part = small_part_of(timeline, gap, behind);
  const std::string lead = part ? ", " + format_duration(*part) + " of that in " : ", in ";
  const std::string where = gap.cause == GapCause::HostWork
                                ? ", " + whereabouts(timeline, *gap.thread, gap.span)
                            : behind != kNoEvent ? lead + event_label(timeline, behind)
                                                 : "";
  return fmt::format("The GPU was idle for {} {}{}.", format_duration(gap.span.length()),
                     kCauses[index_of(gap.cause)].clause, where);
}

}  // namespace warpsight

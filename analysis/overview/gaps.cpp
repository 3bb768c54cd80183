#include "analysis/overview/gaps.h"

#include <algorithm>

#include <fmt/core.h>

#include "analysis/names/short_name.h"
#include "analysis/steps.h"
#include "analysis/units.h"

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
    {"profiler_overhead", "The profiler", "while the profiler did its own work"},
    {"launching", "Launching too slowly", "until the host launched more work"},
    {"host_work", "Other host work", "while the host did other work"},
    {"queued", "Already launched", "although the next work had been launched"},
    {"unknown", "Unknown", "for an unknown cause: the trace lacks the next launch"},
}};

// The call that was waiting for the GPU when the gap began, and returned before it ended.
EventId call_that_drained(const Timeline& timeline, const HostActivity& host, ProcessId process,
                          Interval gap) {
  const auto found = host.blocking_calls.find(process);
  if (found == host.blocking_calls.end()) return kNoEvent;
  const std::vector<EventId>& calls = found->second;
  auto call = std::ranges::partition_point(
      calls, [&](EventId earlier) { return timeline.end(earlier) < gap.begin; });
  for (; call != calls.end() && gap.contains(timeline.end(*call)); ++call) {
    if (timeline.start(*call) <= gap.begin) return *call;
  }
  return kNoEvent;
}

// Gives the gap to the activity that covers most of it, if that is over a third.
bool blame_activity(const Timeline& timeline, const HostActivity& host, ThreadId thread, Gap& gap) {
  const auto loader = host.data_loading.find(thread);
  const std::array<std::pair<GapCause, const EventCover*>, 3> suspects = {
      {{GapCause::DataLoading, loader == host.data_loading.end() ? nullptr : &loader->second},
       {GapCause::Profiler, &host.profiler},
       {GapCause::WarmUp, &host.warm_up}}};
  Nanos most = gap.span.length() / 3;
  for (const auto& [cause, cover] : suspects) {
    const Nanos covered = cover == nullptr ? 0 : cover->coverage().within(gap.span);
    if (covered <= most) continue;
    // The profiler works inside set-up calls, and makes them slow.
    most = cause == GapCause::Profiler && covered > gap.span.length() / 2 ? kMaxTime : covered;
    gap = {gap.span, covered, gap.next, cover->largest_in(timeline, gap.span), cause};
  }
  return gap.culprit != kNoEvent;
}

}  // namespace

std::string_view cause_code(GapCause cause) {
  return kCauses[index_of(cause)].code;
}

std::string_view cause_title(GapCause cause) {
  return kCauses[index_of(cause)].title;
}

Gap explain_gap(const Timeline& timeline, const HostActivity& host, Interval span, EventId next) {
  Gap gap{span, span.length(), next};
  const EventId launch = timeline.parent(next);
  if (launch == kNoEvent) return gap;
  gap.cause = GapCause::Queued;
  if (timeline.end(launch) <= span.begin) return gap;

  const Track& track = timeline.track(timeline.track_of(launch));
  if (blame_activity(timeline, host, track.thread, gap)) return gap;
  const Nanos in_launch = overlap(timeline.interval(launch), span);
  if (in_launch > span.length() / 2 && is_pageable_copy(timeline.name(next), timeline.kind(next)))
    return {span, in_launch, next, launch, GapCause::PageableCopy};
  // A call that spans the whole gap, such as a graph's launch, may have queued its work long ago.
  if (in_launch == span.length() && timeline.start(launch) < span.begin) return gap;

  const EventId sync = call_that_drained(timeline, host, timeline.thread(track).process, span);
  if (sync != kNoEvent && timeline.end(sync) <= timeline.start(launch)) {
    const Nanos stall = overlap({timeline.end(sync), timeline.start(launch)}, span);
    // Without the call, the host would have been ahead only by the time that it waited there.
    if (stall <= std::max(kLongestLaunchGap, 2 * timeline.duration(sync)))
      return {span, stall, next, sync, GapCause::Synchronising};
  }
  // Imports and the building of a model leave no record, but they do not come again.
  const GapCause lengthy = span.end <= host.steady_from ? GapCause::WarmUp : GapCause::HostWork;
  gap.cause = span.length() > kLongestLaunchGap ? lengthy : GapCause::Launching;
  return gap;
}

Gaps::Gaps(const Timeline& timeline, std::shared_ptr<const HostActivity> host,
           const std::vector<EventId>& work)
    : timeline_(&timeline), host_(std::move(host)) {
  if (work.empty()) return;
  bounds_.reserve(work.size());
  EventId last_to_end = work.front();
  for (const EventId event : work) {
    if (timeline.start(event) > timeline.end(last_to_end)) bounds_.push_back({last_to_end, event});
    if (timeline.end(event) > timeline.end(last_to_end)) last_to_end = event;
  }
}

Interval Gaps::span_of(Bounds gap) const {
  return {timeline_->end(gap.before), timeline_->start(gap.next)};
}

Gap Gaps::explain(Bounds gap) const {
  return explain_gap(*timeline_, *host_, span_of(gap), gap.next);
}

std::optional<Gap> Gaps::at_time(Nanos time) const {
  const auto found =
      std::ranges::partition_point(bounds_, [&](Bounds gap) { return span_of(gap).end <= time; });
  if (found == bounds_.end() || !span_of(*found).contains(time)) return std::nullopt;
  return explain(*found);
}

std::vector<Gap> Gaps::largest(std::size_t count) const {
  const auto rank = [this](Bounds gap) { return std::pair(-span_of(gap).length(), span_of(gap)); };
  std::vector<Bounds> longest(std::min(count, size()));
  std::ranges::partial_sort_copy(bounds_, longest, {}, rank, rank);
  std::vector<Gap> gaps;
  gaps.reserve(longest.size());
  for (const Bounds gap : longest) gaps.push_back(explain(gap));
  return gaps;
}

EventId host_work_behind(const Timeline& timeline, const Gap& gap) {
  if (gap.culprit != kNoEvent) return gap.culprit;
  if (gap.cause == GapCause::Queued || gap.cause == GapCause::Unknown) return kNoEvent;
  const EventId launch = timeline.parent(gap.next);
  const ThreadId thread = timeline.track(timeline.track_of(launch)).thread;
  const Nanos quarter = gap.span.length() / 4;
  EventId innermost = kNoEvent;
  for (const Track& track : timeline.tracks) {
    if (track.role > TrackRole::Python) break;  // Tracks are in the order of their roles.
    if (track.thread != thread) continue;
    const EventId around =
        timeline.innermost_around(track, {gap.span.begin + quarter, gap.span.end - quarter});
    if (around == kNoEvent || step_number(timeline.name(around))) continue;
    if (innermost == kNoEvent || timeline.duration(around) < timeline.duration(innermost))
      innermost = around;
  }
  return innermost;
}

std::string describe(const Timeline& timeline, const Gap& gap) {
  const EventId behind = host_work_behind(timeline, gap);
  std::string where;
  if (behind != kNoEvent) {
    where = ", in " + event_label(timeline, behind);
  } else if (gap.cause == GapCause::HostWork) {
    where = ", in no one recorded op";
  }
  return fmt::format("The GPU was idle for {} {}{}.", format_duration(gap.span.length()),
                     kCauses[index_of(gap.cause)].clause, where);
}

std::string event_label(const Timeline& timeline, EventId event) {
  return short_name(timeline.name(event), timeline.kind(event));
}

}  // namespace warpsight

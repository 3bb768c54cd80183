#include "storage/build/event_times.h"

#include "storage/build/any_timeline.h"

namespace warpsight {
namespace {

// CUPTI leaves both times at zero when it could not measure a record.
template <class AnyTimeline>
bool looks_untimed(const AnyTimeline& timeline, EventId event) {
  return timeline.start(event) == 0 && timeline.duration(event) == 0 &&
         !timeline.has_flag(event, kInstant | kUnclosed | kUntimed);
}

template <class AnyTimeline>
void drop_impossible(AnyTimeline& timeline, Diagnostics& diagnostics) {
  const auto check = [&diagnostics](const auto& value) {
    if (is_possible(value)) return true;
    diagnostics.add(DiagnosticCode::Dropped,
                    "Stack samples or allocations have an impossible time or size");
    return false;
  };
  update_list(timeline.samples, check);
  update_list(timeline.allocations, check);
}

// A run with no events lasts as long as whatever else it has.
template <class AnyTimeline>
Extent extent_of_lists(const AnyTimeline& timeline) {
  Extent extent;
  for (const auto& counter : timeline.counters) {
    for (const Counter::Sample& sample : counter.samples) extent.add(sample.time, sample.time);
  }
  for (const StackSample& sample : timeline.samples) extent.add(sample.time, sample.time);
  for (const Allocation& allocation : timeline.allocations) {
    for (const MaybeNanos time : {allocation.allocated, allocation.freed}) {
      if (time) extent.add(*time, *time);
    }
  }
  return extent;
}

}  // namespace

bool has_possible_time(Counter::Sample sample, std::string_view counter, Diagnostics& diagnostics) {
  if (is_time(sample.time)) return true;
  diagnostics.add(DiagnosticCode::Dropped, "Counter samples have an impossible time", counter);
  return false;
}

template <class AnyTimeline>
void settle_times(AnyTimeline& timeline, Extent extent, Diagnostics& diagnostics) {
  auto& events = timeline.events;
  auto at_zero = new_column<std::size_t, EventId>(timeline);
  double total_duration = 0;
  for (const EventId event : timeline.all_events()) {
    total_duration += static_cast<double>(timeline.duration(event));
    if (timeline.has_flag(event, kProfilerMark | kUntimed)) continue;
    if (looks_untimed(timeline, event)) {
      at_zero.push_back(event);
    } else {
      extent.add(timeline.start(event), timeline.end(event));
    }
  }
  if (!extent.empty() && extent.first > 0) {
    for (const EventId event : at_zero) {
      events.flags[event] = static_cast<std::uint8_t>(events.flags[event] | kUntimed);
      diagnostics.add(DiagnosticCode::Untimed, "Events have no time; they count as calls only",
                      timeline.name(event));
    }
  } else if (!at_zero.empty()) {
    extent.add(0, 0);
  }
  drop_impossible(timeline, diagnostics);
  if (extent.empty()) extent = extent_of_lists(timeline);
  if (extent.empty()) extent.add(0, 0);

  timeline.wall = extent.last - extent.first;
  timeline.origin = timeline.clock_base + extent.first;
  for (const EventId event : timeline.all_events()) {
    events.start[event] =
        timeline.has_flag(event, kUntimed) ? 0 : timeline.start(event) - extent.first;
    if (timeline.has_flag(event, kUnclosed)) {
      events.duration[event] =
          std::clamp<Nanos>(timeline.wall - timeline.start(event), 0, kMaxDuration);
      total_duration += static_cast<double>(timeline.duration(event));
      diagnostics.add(DiagnosticCode::Unclosed,
                      "Events never end; they run to the end of the trace", timeline.name(event));
    }
  }
  if (total_duration > static_cast<double>(kMaxTime) || timeline.wall > kMaxTime) {
    throw Error("its times add up to more than 146 years, so they cannot be in the expected unit");
  }
  shift_lists(timeline, extent.first);
  drop_impossible(timeline, diagnostics);  // Those that lie too far from the origin.
  const auto by_time = [](const auto& a, const auto& b) { return a.time < b.time; };
  for (auto& counter : timeline.counters) sort_list(counter.samples, by_time);
  sort_list(timeline.samples, by_time);
  sort_list(timeline.allocations,
            [](const Allocation& a, const Allocation& b) { return a.allocated < b.allocated; });
}

template void settle_times(Timeline&, Extent, Diagnostics&);
template void settle_times(SpilledTimeline&, Extent, Diagnostics&);

}  // namespace warpsight

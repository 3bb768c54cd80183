#include "analysis/steps.h"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "analysis/overview/find_steps.h"
#include "analysis/units.h"
#include "storage/model/error.h"
#include "storage/model/slice.h"
#include "storage/model/text.h"

namespace warpsight {
namespace {

// The thread that spends the most events.
const Track* busiest_host_track(const Timeline& timeline) {
  const Track* busiest = nullptr;
  for (const Track& track : timeline.tracks) {
    if (track.role == TrackRole::Host &&
        (busiest == nullptr || track.events.size() > busiest->events.size()))
      busiest = &track;
  }
  return busiest;
}

// The largest count of at least 3 that some name has, and that divides the counts of the names
// that make up seven tenths of all events.
std::size_t common_repeat(const std::vector<std::size_t>& counts) {
  std::map<std::size_t, std::size_t> events_by_count;
  std::size_t total = 0;
  for (const std::size_t count : counts) {
    if (count > 0) events_by_count[count] += count;
    total += count;
  }
  for (auto candidate = events_by_count.rbegin();
       candidate != events_by_count.rend() && candidate->first >= 3; ++candidate) {
    std::size_t explained = 0;
    for (const auto& [count, events] : events_by_count)
      explained += count % candidate->first == 0 ? events : 0;
    if (explained * 10 >= total * 7) return candidate->first;
  }
  return 0;
}

Interval step_span(const Run& run, std::int64_t number, std::string_view range) {
  const std::vector<Step> steps = find_steps(*run.timeline, range).steps;
  if (steps.empty())
    throw Error(run.label +
                " has no ProfilerStep marks, and no other steps were found; use --from and --to");
  const auto step = std::ranges::find(steps, number, &Step::number);
  if (step == steps.end()) {
    throw Error(fmt::format("{} has no step {}; its steps are {} to {}", run.label, number,
                            steps.front().number, steps.back().number));
  }
  return step->span;
}

Interval narrowed(Interval window, const Scope& scope) {
  return {std::max(window.begin, scope.from.value_or(window.begin)),
          std::min(window.end, scope.to.value_or(window.end))};
}

}  // namespace

std::optional<std::int64_t> step_number(std::string_view event_name) {
  constexpr std::string_view kPrefix = "ProfilerStep#";
  return event_name.starts_with(kPrefix) ? parse_integer(event_name.substr(kPrefix.size()))
                                         : std::nullopt;
}

std::vector<Step> marked_steps(const Timeline& timeline) {
  std::vector<std::optional<std::int64_t>> numbers;
  numbers.reserve(timeline.symbols.size());
  for (const Symbol& symbol : timeline.symbols)
    numbers.push_back(step_number(timeline.strings[symbol.name]));
  std::vector<Step> best;
  for (const Track& track : timeline.tracks) {
    if (track.role != TrackRole::Host) continue;
    std::vector<Step> steps;
    for (const EventId event : track.events) {
      const auto& number = numbers[index_of(timeline.events.symbol[event])];
      if (number && !timeline.has_flag(event, kUntimed)) {
        steps.push_back({*number, timeline.interval(event), timeline.has_flag(event, kUnclosed)});
      }
    }
    if (steps.size() > best.size()) best = std::move(steps);
  }
  // Leaving the profiler just after its last step() leaves a stub of a step behind.
  if (best.size() > 1 && best.back().span.length() < best[best.size() - 2].span.length() / 10)
    best.back().partial = true;
  return best;
}

std::vector<Step> repeated_rounds(const Timeline& timeline) {
  const Track* track = busiest_host_track(timeline);
  if (track == nullptr) return {};
  std::vector<EventId> outermost;
  std::vector<std::size_t> counts(timeline.symbols.size());
  for (const EventId event : track->events) {
    const EventId parent = timeline.parent(event);
    if (timeline.kind(event) != Kind::Op ||
        (parent != kNoEvent && timeline.kind(parent) == Kind::Op))
      continue;
    outermost.push_back(event);
    ++counts[index_of(timeline.events.symbol[event])];
  }
  const std::size_t repeat = common_repeat(counts);
  const auto leader = std::ranges::find_if(outermost, [&](EventId event) {
    return counts[index_of(timeline.events.symbol[event])] == repeat;
  });
  if (leader == outermost.end()) return {};
  std::vector<Step> rounds;
  for (const EventId event : outermost) {
    if (timeline.events.symbol[event] != timeline.events.symbol[*leader]) continue;
    if (!rounds.empty()) rounds.back().span.end = timeline.start(event);
    rounds.push_back({std::ssize(rounds) + 1, {timeline.start(event), timeline.wall}});
  }
  return rounds;
}

MaybeNanos step_time(const std::vector<Step>& steps) {
  Nanos sum = 0;
  Nanos count = 0;
  for (const Step& step : steps) {
    if (step.partial) continue;
    sum += step.span.length();
    ++count;
  }
  return count == 0 ? MaybeNanos() : (sum + count / 2) / count;
}

PartFinder finder_for(const Scope& scope) {
  const auto is_landmark = [scope](std::string_view name) {
    return scope.step &&
           (scope.step_range.empty() ? step_number(name).has_value() : name == scope.step_range);
  };
  const auto window_in = [scope](const Run& outline) -> std::optional<Interval> {
    Interval window{0, outline.timeline->wall + 1};
    if (scope.step) {
      // Steps that are guessed need every event.
      if (scope.step_range.empty() && marked_steps(*outline.timeline).empty()) return std::nullopt;
      const std::vector<Step> steps = find_steps(*outline.timeline, scope.step_range).steps;
      const auto step = std::ranges::find(steps, *scope.step, &Step::number);
      window = step == steps.end() ? Interval() : step->span;
    }
    return narrowed(window, scope);
  };
  return {is_landmark, window_in};
}

std::optional<TimeWindow> window_of(const Run& run, const Scope& scope) {
  if (scope.is_whole_run()) return std::nullopt;
  if (!run.timeline)
    throw Error(run.label +
                " is a table with no timeline, so --from, --to and --step do not apply");
  const Timeline& timeline = *run.timeline;
  const Interval window = narrowed(
      scope.step ? step_span(run, *scope.step, scope.step_range) : Interval{0, timeline.wall + 1},
      scope);
  if (window.begin >= window.end) {
    throw Error(fmt::format("{} lasts {}, and no part of it is in the chosen range", run.label,
                            format_duration(timeline.wall)));
  }
  return TimeWindow{window, scope.step.has_value()};
}

Run restrict_to(const Run& run, const Scope& scope) {
  const std::optional<TimeWindow> window = window_of(run, scope);
  if (!window) return run;
  return slice_run(run, window->span,
                   [&](EventId event) { return window->holds(*run.timeline, event); });
}

}  // namespace warpsight

#include "analysis/steps.h"

#include <algorithm>
#include <map>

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

}  // namespace warpsight

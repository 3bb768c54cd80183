#include "analysis/compare/repeated_rounds.h"

#include <algorithm>
#include <map>

#include "analysis/index/walks.h"

namespace warpsight {
namespace {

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

std::vector<Step> repeated_rounds(const Timeline& timeline) {
  const std::span<const Track> tracks = tracks_with(timeline, TrackRole::Host);
  if (tracks.empty()) return {};
  const Track busiest =
      std::ranges::max(tracks, {}, [](const Track& track) { return track.events.size(); });
  std::vector<EventId> outermost;
  std::vector<std::size_t> counts(timeline.symbols.size());
  for (const EventId event : busiest.events) {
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
  for (Step& round : rounds) round.launches = round.window = round.span;
  return rounds;
}

}  // namespace warpsight

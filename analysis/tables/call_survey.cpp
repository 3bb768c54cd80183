#include "analysis/tables/call_survey.h"

#include <algorithm>

#include "base/merge_runs.h"

namespace warpsight {

CallSurvey::CallSurvey(const Timeline& timeline, GroupBy group_by)
    : names(timeline, group_by),
      memory_mark(timeline.strings.find("[memory]")),
      instants(timeline.threads.size()),
      backward(backward_calls(timeline)) {
  for (const Track& track : timeline.tracks) {
    if (runs_on_cpu(track.role)) host_count = track.events.last;
    if (track.role < TrackRole::Overhead) first_overhead = track.events.last;
    if (track.role == TrackRole::Instants && memory_mark)
      instants[index_of(track.thread)] = track.events;
    has_gpu_work |= track.role == TrackRole::Stream;
  }
  children = Column<EventId, std::uint8_t>(host_count, 0);
  for (const Track& track : timeline.tracks) {
    if (track.role < TrackRole::Overhead || track.role == TrackRole::Profiler) continue;
    for (const EventId event : track.events) {
      const EventId parent = timeline.parent(event);
      if (index_of(parent) >= host_count || track.events.contains(parent)) continue;
      caused.push_back(event);
      if (index_of(event) < host_count) children[parent] = children[parent] == 0 ? 1 : 2;
    }
  }
  sort_by_merging_runs(caused.begin(), caused.end(), [&](EventId a, EventId b) {
    return timeline.parent(a) < timeline.parent(b);
  });
}

std::vector<std::size_t> cuts_between_calls(const Timeline& timeline, std::size_t count,
                                            std::size_t parts) {
  std::vector<std::size_t> places = {0};
  for (std::size_t part = 1; part <= parts; ++part) {
    std::size_t at = std::max(places.back(), count * part / parts);
    while (at < count && (timeline.parent(id_at<EventId>(at)) != kNoEvent ||
                          timeline.has_flag(id_at<EventId>(at), kUntimed)))
      ++at;
    places.push_back(at);
  }
  return places;
}

}  // namespace warpsight

#include "storage/model/timeline.h"

#include <algorithm>
#include <array>

namespace warpsight {
namespace {

constexpr std::array<std::string_view, 9> kRoleNames = {"host",   "python",     "overhead",
                                                        "async",  "instants",   "profiler",
                                                        "stream", "gpu_ranges", "gpu_sync"};

}  // namespace

std::string_view role_name(TrackRole role) {
  return kRoleNames[index_of(role)];
}

std::optional<TrackRole> role_named(std::string_view name) {
  for (std::size_t i = 0; i < kRoleNames.size(); ++i) {
    if (kRoleNames[i] == name) return id_at<TrackRole>(i);
  }
  return std::nullopt;
}

TrackId Timeline::track_of(EventId event) const {
  const auto found = std::ranges::partition_point(
      tracks, [event](const Track& before) { return before.events.last <= index_of(event); });
  return id_at<TrackId>(static_cast<std::size_t>(found - tracks.begin()));
}

EventId Timeline::innermost_around(const Track& on, Interval span) const {
  const Nanos* starts = events.start.begin();
  const Nanos* after =
      std::upper_bound(starts + on.events.first, starts + on.events.last, span.begin);
  if (after == starts + on.events.first) return kNoEvent;
  // Whatever covers the span is the last event to start by then, or one of its ancestors.
  auto event = id_at<EventId>(static_cast<std::size_t>(after - starts) - 1);
  while (on.events.contains(event) && end(event) < span.end) event = parent(event);
  return on.events.contains(event) ? event : kNoEvent;
}

}  // namespace warpsight

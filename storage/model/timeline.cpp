#include "storage/model/timeline.h"

#include <algorithm>
#include <array>

#include "storage/model/track_search.h"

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

TrackId find_track(const std::vector<Track>& tracks, EventId event) {
  const auto found = std::ranges::partition_point(
      tracks, [event](const Track& before) { return before.events.last <= index_of(event); });
  return id_at<TrackId>(static_cast<std::size_t>(found - tracks.begin()));
}

EventId Timeline::innermost_around(const Track& on, Interval span) const {
  return find_innermost_around(*this, on, span);
}

}  // namespace warpsight

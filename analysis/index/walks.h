#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <vector>

#include "storage/model/timeline.h"

namespace warpsight {

// The usual ways through a timeline. Tracks lie in the order of their roles, and events in the
// order of their tracks.

// The tracks with a role, or with any role from `first` to `last`.
inline std::span<const Track> tracks_with(const Timeline& timeline, TrackRole first,
                                          std::optional<TrackRole> last = {}) {
  return {std::ranges::lower_bound(timeline.tracks, first, {}, &Track::role),
          std::ranges::upper_bound(timeline.tracks, last.value_or(first), {}, &Track::role)};
}

// The events of the tracks that tracks_with() gives, track by track.
inline IdRange<EventId> events_on(const Timeline& timeline, TrackRole first,
                                  std::optional<TrackRole> last = {}) {
  const std::span<const Track> tracks = tracks_with(timeline, first, last);
  if (tracks.empty()) return {};
  return {tracks.front().events.first, tracks.back().events.last};
}

inline ProcessId process_of(const Timeline& timeline, ThreadId thread) {
  return timeline.threads[index_of(thread)].process;
}

// The host tracks of the process that `thread` belongs to.
inline std::vector<Track> host_tracks_around(const Timeline& timeline, ThreadId thread) {
  std::vector<Track> tracks;
  for (const Track& track : tracks_with(timeline, TrackRole::Host)) {
    if (timeline.thread(track).process == process_of(timeline, thread)) tracks.push_back(track);
  }
  return tracks;
}

// What follows from a name and a kind, worked out once for each symbol and looked up by event.
template <class Value>
class BySymbol {
 public:
  // `value_of` takes the name and the kind. `timeline` must outlive this.
  template <class ValueOf>
  BySymbol(const Timeline& timeline, const ValueOf& value_of) : timeline_(&timeline) {
    values_.reserve(timeline.symbols.size());
    for (const Symbol& symbol : timeline.symbols)
      values_.push_back(value_of(timeline.strings[symbol.name], symbol.kind));
  }

  decltype(auto) operator[](EventId event) const {
    return values_[index_of(timeline_->events.symbol[event])];
  }
  bool has(const Value& value) const {
    return std::find(values_.begin(), values_.end(), value) != values_.end();
  }

 private:
  const Timeline* timeline_;
  std::vector<Value> values_;
};

}  // namespace warpsight

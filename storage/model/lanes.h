#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "storage/model/timeline.h"

namespace warpsight {

// A timeline's events in rows, for drawing and picking. A lane is one row of one track: its events
// are in time order and never overlap, so what is visible is a binary search.
//
// A pyramid over the lanes, each level summing 16 entries of the one below, gives the longest event
// and the busy time of any stretch in logarithmic time, for about a byte an event. A frame
// therefore costs the same at any zoom, however many events it covers.
class Lanes {
 public:
  // Consecutive events of one lane, as positions in this index.
  struct Stretch {
    std::size_t first = 0;
    std::size_t last = 0;  // One past the end.

    bool empty() const { return first == last; }
  };
  struct Digest {
    Nanos busy = 0;
    EventId longest = kNoEvent;
  };

  // `timeline` must outlive the index. Untimed events are in no lane.
  explicit Lanes(const Timeline& timeline);

  std::size_t lane_count(TrackId track) const {
    return first_lane_[index_of(track) + 1] - first_lane_[index_of(track)];
  }
  Stretch lane(TrackId track, std::size_t depth) const {
    const std::size_t index = first_lane_[index_of(track)] + depth;
    return {first_position_[index], first_position_[index + 1]};
  }
  std::size_t depth_of(EventId event) const { return depth_[event]; }
  EventId at(std::size_t position) const { return events_[position]; }
  std::size_t position_of(EventId event) const;

  // The part of `stretch` that touches `span`.
  Stretch touching(Stretch stretch, Interval span) const;
  // The first position in `stretch` whose event starts at `time` or later. Quickest when it is
  // near.
  std::size_t first_from(Stretch stretch, Nanos time) const;
  Digest digest(Stretch stretch) const;
  // The time in `span` that events of `stretch` cover.
  Nanos busy(Stretch stretch, Interval span) const;

 private:
  void place_track(const Track& track);
  void add_to(Digest& digest, std::size_t level, std::size_t index) const;

  const Timeline& timeline_;
  Column<EventId, std::uint32_t> depth_;
  std::vector<std::size_t> first_lane_ = {0};      // By track.
  std::vector<std::size_t> first_position_ = {0};  // By lane.
  std::vector<EventId> events_;
  std::vector<std::vector<Digest>> levels_;
};

}  // namespace warpsight

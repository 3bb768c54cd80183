#pragma once

#include <cstdint>
#include <span>
#include <stop_token>
#include <utility>
#include <vector>

#include "storage/model/timeline.h"

namespace warpsight {

// A timeline's events in rows, for drawing and picking. A lane is one row of one track: its events
// are in time order and never overlap, so what is visible is a binary search.
//
// Over each lane stands a tree that halves time at powers of two, down to a few dozen events. A
// bucket of 2^n ns is therefore one node or a part of one leaf, and a frame costs the same at any
// zoom, however many events it covers. The whole index takes about seven bytes an event.
class Lanes {
 public:
  using Position = std::uint32_t;

  // Consecutive events of one lane.
  struct Stretch {
    Position first = 0;
    Position last = 0;  // One past the end.

    bool empty() const { return first == last; }
    Position size() const { return last - first; }
  };
  struct Lane : Stretch {
    std::uint32_t root = 0;
    Position largest_leaf = 0;

    bool is_leaf() const { return size() <= largest_leaf; }
  };
  struct Digest : Stretch {
    Nanos start = 0;  // Of its first event.
    Nanos busy = 0;
    Nanos longest_duration = 0;
    EventId longest = kNoEvent;  // The first of them, if several are as long.
  };

  // `timeline` must outlive the index. Untimed events are in no lane.
  explicit Lanes(const Timeline& timeline, const std::stop_token& stop = {});

  std::size_t lane_count(TrackId track) const {
    return first_lane_[index_of(track) + 1] - first_lane_[index_of(track)];
  }
  Lane lane(TrackId track, std::size_t depth) const {
    return lanes_[first_lane_[index_of(track)] + depth];
  }
  std::size_t depth_of(EventId event) const;
  EventId at(Position position) const { return events_[position]; }
  // `event` must be in a lane.
  Position position_of(EventId event) const;
  // Sorted, each once, and without untimed events. Quickest when they come in order.
  std::vector<Position> positions_of(std::span<const EventId> events) const;

  // The part of `stretch` that touches `span`.
  Stretch touching(Stretch stretch, Interval span) const;
  // Sums up a part of `lane`.
  Digest digest(const Lane& lane, Stretch part) const;
  // Cuts a part of `lane` into pieces, in time order. An event that lasts two buckets of 2^shift ns
  // or more is a piece by itself. The others that start in one bucket are one piece.
  void summarise(const Lane& lane, Stretch part, int shift, std::vector<Digest>& pieces) const;
  // The time in `span` that events of `lane` cover.
  Nanos busy(const Lane& lane, Interval span) const;

  std::size_t memory_bytes() const;

 private:
  // A lane's nodes are stored level by level, so that a frame reads a few runs of memory and not a
  // thousand scattered places. Leaves have no node.
  struct Node {
    Nanos start;
    Nanos busy;
    Nanos longest_duration;
    EventId longest;
    Position middle;
    std::uint32_t first_child;
    int whole_from;  // The least shift at which all its events are one piece.
  };

  void place_track(const Track& track, const std::stop_token& stop);
  void grow_tree(const Lane& lane);
  Digest sum_up(const Lane& under);
  std::pair<Lane, Lane> halves(const Lane& under) const;
  Digest digest_of(Position position) const;
  Position first_from(Stretch stretch, Nanos time) const;
  template <class Take>
  void walk(const Lane& under, Stretch part, int shift, Take& take) const;

  const Timeline& timeline_;
  Column<EventId, std::uint8_t> depth_;
  std::vector<std::pair<EventId, std::uint32_t>> deep_;  // The depths that a byte cannot hold.
  std::vector<std::size_t> first_lane_ = {0};            // By track.
  std::vector<Lane> lanes_;
  Column<Position, EventId> events_;
  Column<std::uint32_t, Node> nodes_;
};

}  // namespace warpsight

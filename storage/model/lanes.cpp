#include "storage/model/lanes.h"

#include <algorithm>
#include <limits>

namespace warpsight {
namespace {

constexpr std::size_t kFanOut = 16;

// When each lane of a track falls free, as a tree of minima, so that finding a free lane stays
// logarithmic when thousands of events overlap.
class LaneEnds {
 public:
  // Puts `span` in the first free lane from `lowest` on, and returns that lane.
  std::size_t occupy(std::size_t lowest, Interval span) {
    std::size_t lane = first_free(lowest, span.begin);
    while (lane >= leaves_) grow();
    std::size_t node = leaves_ + lane;
    ends_[node] = span.end;
    for (node /= 2; node > 0; node /= 2)
      ends_[node] = std::min(ends_[2 * node], ends_[2 * node + 1]);
    return lane;
  }

 private:
  static constexpr Nanos kFree = std::numeric_limits<Nanos>::min();

  std::size_t first_free(std::size_t lowest, Nanos time) const {
    if (lowest >= leaves_) return lowest;
    std::size_t node = leaves_ + lowest;
    while (ends_[node] > time) {
      while (node % 2 == 1) node /= 2;
      if (node == 0) return leaves_;
      ++node;
    }
    while (node < leaves_) node = ends_[2 * node] <= time ? 2 * node : 2 * node + 1;
    return node - leaves_;
  }

  void grow() {
    std::vector<Nanos> grown(4 * leaves_, kFree);
    for (std::size_t lane = 0; lane < leaves_; ++lane)
      grown[2 * leaves_ + lane] = ends_[leaves_ + lane];
    leaves_ *= 2;
    for (std::size_t node = leaves_ - 1; node > 0; --node)
      grown[node] = std::min(grown[2 * node], grown[2 * node + 1]);
    ends_ = std::move(grown);
  }

  std::size_t leaves_ = 1;
  std::vector<Nanos> ends_ = {kFree, kFree};
};

}  // namespace

Lanes::Lanes(const Timeline& timeline) : timeline_(timeline), depth_(timeline.size(), 0) {
  events_.reserve(timeline.size());
  for (const Track& track : timeline.tracks) place_track(track);
  for (std::size_t count = events_.size() / kFanOut; count > 0; count /= kFanOut) {
    std::vector<Digest> level(count);
    for (std::size_t i = 0; i < count * kFanOut; ++i) add_to(level[i / kFanOut], levels_.size(), i);
    levels_.push_back(std::move(level));
  }
}

void Lanes::place_track(const Track& track) {
  LaneEnds ends;
  std::vector<std::size_t> next;
  for (const EventId event : track.events) {
    if (timeline_.has_flag(event, kUntimed)) continue;
    const EventId parent = timeline_.parent(event);
    const std::size_t lane = ends.occupy(track.events.contains(parent) ? depth_[parent] + 1 : 0,
                                         timeline_.interval(event));
    depth_[event] = static_cast<std::uint32_t>(lane);
    if (lane >= next.size()) next.resize(lane + 1);
    ++next[lane];
  }
  for (std::size_t& count : next) {
    first_position_.push_back(first_position_.back() + count);
    count = first_position_.back() - count;
  }
  first_lane_.push_back(first_position_.size() - 1);
  events_.resize(first_position_.back());
  for (const EventId event : track.events) {
    if (!timeline_.has_flag(event, kUntimed)) events_[next[depth_[event]]++] = event;
  }
}

std::size_t Lanes::position_of(EventId event) const {
  const Stretch all = lane(timeline_.track_of(event), depth_of(event));
  return static_cast<std::size_t>(
      std::lower_bound(events_.data() + all.first, events_.data() + all.last, event) -
      events_.data());
}

Lanes::Stretch Lanes::touching(Stretch stretch, Interval span) const {
  std::size_t first = first_from(stretch, span.begin);
  if (first > stretch.first && timeline_.end(at(first - 1)) > span.begin) --first;
  return {first, first_from({first, stretch.last}, span.end)};
}

std::size_t Lanes::first_from(Stretch stretch, Nanos time) const {
  const auto is_before = [&](EventId event) { return timeline_.start(event) < time; };
  std::size_t step = 1;
  while (stretch.first + step <= stretch.last && is_before(at(stretch.first + step - 1))) {
    stretch.first += step;
    step *= 2;
  }
  const EventId* end = events_.data() + std::min(stretch.last, stretch.first + step);
  return static_cast<std::size_t>(
      std::partition_point(events_.data() + stretch.first, end, is_before) - events_.data());
}

void Lanes::add_to(Digest& digest, std::size_t level, std::size_t index) const {
  const Digest entry =
      level == 0 ? Digest{timeline_.duration(at(index)), at(index)} : levels_[level - 1][index];
  digest.busy += entry.busy;
  if (digest.longest == kNoEvent ||
      timeline_.duration(entry.longest) > timeline_.duration(digest.longest)) {
    digest.longest = entry.longest;
  }
}

Lanes::Digest Lanes::digest(Stretch stretch) const {
  Digest result;
  auto [first, last] = stretch;
  for (std::size_t level = 0; first < last; ++level, first /= kFanOut, last /= kFanOut) {
    while (first < last && first % kFanOut != 0) add_to(result, level, first++);
    while (first < last && last % kFanOut != 0) add_to(result, level, --last);
  }
  return result;
}

Nanos Lanes::busy(Stretch stretch, Interval span) const {
  const Stretch inside = touching(stretch, span);
  if (inside.empty()) return 0;
  return digest(inside).busy - std::max<Nanos>(0, span.begin - timeline_.start(at(inside.first))) -
         std::max<Nanos>(0, timeline_.end(at(inside.last - 1)) - span.end);
}

}  // namespace warpsight

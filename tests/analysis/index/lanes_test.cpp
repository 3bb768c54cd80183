#include "analysis/index/lanes.h"

#include <random>
#include <set>

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "tests/support/traces.h"

namespace warpsight::test {
namespace {

// Events that nest, cross and overlap at random, on a thread and on a stream.
RunPtr tangle(std::uint32_t seed) {
  std::mt19937 random(seed);
  Trace trace;
  for (int i = 0; i < 600; ++i) {
    const auto start = static_cast<std::int64_t>(1 + random() % 20'000);
    trace.slice(i % 2 == 0 ? "cpu_op" : "kernel", "e", start,
                static_cast<std::int64_t>(random() % (i % 40 < 2 ? 3000 : 20)));
  }
  return trace.run();
}

RC_GTEST_PROP(Lanes, HoldEveryEventOnceBelowItsParentWithNoOverlap, (std::uint32_t seed)) {
  const RunPtr run = tangle(seed);
  const Timeline& timeline = *run->timeline;
  const Lanes lanes(timeline);
  for (const EventId event : timeline.all_events()) {
    const Lanes::Position position = lanes.position_of(event);
    const Lanes::Lane lane = lanes.lane(timeline.track_of(event), lanes.depth_of(event));
    RC_ASSERT(lanes.at(position) == event);
    if (position > lane.first)
      RC_ASSERT(timeline.end(lanes.at(position - 1)) <= timeline.start(event));
    const EventId parent = timeline.parent(event);
    if (parent != kNoEvent) RC_ASSERT(lanes.depth_of(parent) < lanes.depth_of(event));
  }
}

RC_GTEST_PROP(Lanes, FindManyPositionsAsTheyFindOne, (std::uint32_t seed)) {
  const RunPtr run = tangle(seed);
  const Lanes lanes(*run->timeline);
  std::mt19937 random(seed);
  std::vector<EventId> events(200);
  std::set<Lanes::Position> expected;
  for (EventId& event : events) {
    event = id_at<EventId>(random() % run->timeline->size());
    expected.insert(lanes.position_of(event));
  }
  std::sort(events.begin(), events.begin() + 150);
  RC_ASSERT(std::ranges::equal(lanes.positions_of(events), expected));
}

RC_GTEST_PROP(Lanes, DigestsAgreeWithAScan, (std::uint32_t seed)) {
  const RunPtr run = tangle(seed);
  const Timeline& timeline = *run->timeline;
  const Lanes lanes(timeline);
  const Lanes::Lane lane = lanes.lane(TrackId{1}, 0);
  const Interval span{seed % 9'000'000, 9'000'000 + seed % 11'000'001};
  Nanos busy = 0;
  Nanos longest = 0;
  for (Lanes::Position position = lane.first; position < lane.last; ++position) {
    const Interval time = timeline.interval(lanes.at(position));
    const Nanos inside =
        std::max<Nanos>(0, std::min(time.end, span.end) - std::max(time.begin, span.begin));
    busy += inside;
    if (inside > 0) longest = std::max(longest, time.length());
  }
  RC_PRE(longest > 0);
  RC_ASSERT(lanes.busy(lane, span) == busy);
  RC_ASSERT(timeline.duration(lanes.digest(lane, lanes.touching(lane, span)).longest) == longest);
}

RC_GTEST_PROP(Lanes, PiecesAgreeWithAScanAtEveryZoom, (std::uint32_t seed)) {
  std::mt19937 random(seed);
  Trace trace;
  // Bursts, pauses, long events, and many with no length at one moment.
  for (std::int64_t i = 0, time = 1; i < 700; ++i) {
    const auto draw = [&] {
      const unsigned bits = random() % 50 == 0 ? 14 : 2;
      return i / 100 == 3 ? 0 : static_cast<std::int64_t>(random() % (1U << bits));
    };
    const std::int64_t duration = draw();
    trace.slice("kernel", "e", time, duration);
    time += duration + draw();
  }
  const RunPtr run = trace.run();
  const Timeline& timeline = *run->timeline;
  const Lanes lanes(timeline);
  const Lanes::Lane lane = lanes.lane(TrackId{0}, 0);
  const Lanes::Stretch part{seed % 100, lane.last - seed % 77};
  using Facts = std::tuple<Lanes::Position, Nanos, Nanos, EventId>;  // First, start, busy, longest.
  for (int shift = 8; shift < 30; ++shift) {
    std::vector<Facts> expected;
    for (Lanes::Position position = part.first; position < part.last; ++position) {
      const EventId event = lanes.at(position);
      if (expected.empty() || timeline.duration(event) >= Nanos{2} << shift ||
          timeline.start(event) >> shift != std::get<1>(expected.back()) >> shift)
        expected.emplace_back(position, timeline.start(event), 0, event);
      auto& [first, start, busy, longest] = expected.back();
      busy += timeline.duration(event);
      if (timeline.duration(event) > timeline.duration(longest)) longest = event;
    }
    std::vector<Lanes::Digest> pieces;
    lanes.summarise(lane, part, shift, pieces);
    std::vector<Facts> found;
    found.reserve(pieces.size());
    for (const Lanes::Digest& piece : pieces)
      found.emplace_back(piece.first, piece.start, piece.busy, piece.longest);
    RC_ASSERT(std::ranges::equal(found, expected));
  }
}

TEST(Lanes, ASparseLaneSumsUpAsADenseOneDoes) {
  Trace trace;
  for (int i = 0; i < 6000; ++i) {
    trace.op("outer", 1 + 10 * i, 9);
    if (i % 150 == 0) trace.op("inner", 2 + 10 * i, 1 + i / 150 % 7);
  }
  const RunPtr run = trace.run();
  const Lanes lanes(*run->timeline);
  const Lanes::Lane sparse = lanes.lane(TrackId{0}, 1);
  ASSERT_LT(sparse.largest_leaf, lanes.lane(TrackId{0}, 0).largest_leaf);
  for (Lanes::Position first = sparse.first; first < sparse.last; ++first) {
    Nanos busy = 0;
    for (Lanes::Position last = first + 1; last <= sparse.last; ++last) {
      busy += run->timeline->duration(lanes.at(last - 1));
      ASSERT_EQ(lanes.digest(sparse, {first, last}).busy, busy);
    }
  }
}

TEST(Lanes, GoDeeperThanAByteCounts) {
  Trace nested;
  Trace overlapping;
  for (int i = 0; i < 700; ++i) {
    nested.op("e", 1 + i, 2000 - 2 * i);
    overlapping.slice("kernel", "e", 1 + i, 2000);
  }
  for (const RunPtr& run : {nested.run(), overlapping.run()}) {
    const Lanes lanes(*run->timeline);
    for (const EventId event : run->timeline->all_events()) {
      ASSERT_EQ(lanes.depth_of(event), index_of(event));
      ASSERT_EQ(lanes.at(lanes.position_of(event)), event);
    }
  }
}

}  // namespace
}  // namespace warpsight::test

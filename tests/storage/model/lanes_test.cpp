#include "storage/model/lanes.h"

#include <random>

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
    const std::size_t position = lanes.position_of(event);
    const Lanes::Stretch lane = lanes.lane(timeline.track_of(event), lanes.depth_of(event));
    RC_ASSERT(lanes.at(position) == event);
    if (position > lane.first)
      RC_ASSERT(timeline.end(lanes.at(position - 1)) <= timeline.start(event));
    const EventId parent = timeline.parent(event);
    if (parent != kNoEvent) RC_ASSERT(lanes.depth_of(parent) < lanes.depth_of(event));
  }
}

RC_GTEST_PROP(Lanes, DigestsAgreeWithAScan, (std::uint32_t seed)) {
  const RunPtr run = tangle(seed);
  const Timeline& timeline = *run->timeline;
  const Lanes lanes(timeline);
  const Lanes::Stretch lane = lanes.lane(TrackId{1}, 0);
  const Interval span{seed % 9'000'000, 9'000'000 + seed % 11'000'001};
  Nanos busy = 0;
  Nanos longest = 0;
  for (std::size_t position = lane.first; position < lane.last; ++position) {
    const Interval time = timeline.interval(lanes.at(position));
    const Nanos inside =
        std::max<Nanos>(0, std::min(time.end, span.end) - std::max(time.begin, span.begin));
    busy += inside;
    if (inside > 0) longest = std::max(longest, time.length());
  }
  RC_PRE(longest > 0);
  RC_ASSERT(lanes.busy(lane, span) == busy);
  RC_ASSERT(timeline.duration(lanes.digest(lanes.touching(lane, span)).longest) == longest);
}

}  // namespace
}  // namespace warpsight::test

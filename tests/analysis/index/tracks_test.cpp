#include <random>

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "analysis/index/autograd_link.h"
#include "analysis/index/coverage.h"
#include "analysis/index/curves.h"
#include "analysis/index/projection.h"
#include "tests/support/traces.h"

namespace warpsight::test {
namespace {

RC_GTEST_PROP(Coverage, AgreesWithCountingEachMicrosecond, (std::uint32_t seed)) {
  std::mt19937 random(seed);
  Trace trace;
  trace.op("first", 1, 1);
  std::vector<bool> is_busy(3000);
  for (int i = 0; i < 200; ++i) {
    const auto start = static_cast<std::int64_t>(random() % 2500);
    const auto duration = static_cast<std::int64_t>(random() % (i % 50 == 0 ? 300 : 12));
    trace.on(0, i % 3).slice("kernel", "k", 1 + start, duration);
    std::fill_n(is_busy.begin() + start, duration, true);
  }
  const RunPtr run = trace.run();
  const Coverage busy = coverage_by_gpu(*run->timeline).begin()->second;
  Nanos covered = 0;
  for (std::size_t time = 0; time < is_busy.size(); ++time) {
    RC_ASSERT(busy.up_to(static_cast<Nanos>(time) * 1000) == covered);
    covered += is_busy[time] ? 1000 : 0;
  }
  RC_ASSERT(busy.total() == covered);
}

TEST(Coverage, AgreesWithArithmeticAtThePowersOfTwoThatPicturesAskFor) {
  Trace trace;
  for (int i = 0; i < 2000; ++i) trace.slice("kernel", "k", 1 + 10 * i, 3);
  const RunPtr run = trace.run();
  const Coverage busy = coverage_by_gpu(*run->timeline).begin()->second;
  for (Nanos time = -(1 << 21); time < 22'000'000; time += 1 << 16) {
    const Nanos inside = std::clamp<Nanos>(time, 0, 20'000'000);
    ASSERT_EQ(busy.up_to(time), inside / 10'000 * 3000 + std::min<Nanos>(inside % 10'000, 3000));
  }
}

RC_GTEST_PROP(Series, BoundsAgreeWithAScan, (std::uint32_t seed)) {
  std::mt19937 random(seed);
  std::vector<Counter::Sample> samples;
  samples.reserve(700);
  for (Nanos time = 10; samples.size() < 700; time += 1 + static_cast<Nanos>(random() % 5))
    samples.push_back({time, static_cast<double>(random() % 100'000) - 500});
  const Series series{std::span(samples)};
  const Nanos begin = seed % 2200;
  const Interval window{begin,
                        begin + 1 + static_cast<Nanos>(random() % (seed % 2 == 0 ? 4 : 2000))};
  Bounds expected;
  for (Nanos time = window.begin; time < window.end; ++time) {
    if (const std::optional<double> value = series.at(time)) expected.add({*value, *value});
  }
  RC_ASSERT(series.within(window) == expected);
}

std::string memory(int time, std::string_view args) {
  return R"({"ph": "i", "s": "t", "name": "[memory]", "pid": 100, "tid": 100, "ts": )" +
         std::to_string(time) + R"(, "args": {)" + std::string(args) + "}}";
}

TEST(Curves, MemoryGoesWithItsGpuAndOldTracesGiveTheChange) {
  Trace trace;
  trace.kernel("k", 1, 2, 100)
      .event(memory(11, R"("Note": "5%d", "Total Reserved": 4096, "Total Allocated": 900, )"
                        R"("Bytes": 100, "Device Id": 0, "Device Type": 1)"))
      .event(memory(21, R"("Device Type": 0, "Device Id": -1, "Bytes": 64)"))
      .event(memory(31, R"("Device Type": 0, "Device Id": -1, "Bytes": -24)"));
  const RunPtr run = trace.run();
  const std::vector<Curve> curves = curves_of(*run->timeline);
  ASSERT_EQ(curves.size(), 2);
  EXPECT_EQ(curves[0].meaning, "net change");
  EXPECT_EQ(curves[0].values.at(30'000), 40);
  EXPECT_EQ(run->timeline->processes[index_of(curves[1].process)].device, 0);
  EXPECT_EQ(curves[1].values.at(9'999), std::nullopt);
  EXPECT_EQ(curves[1].values.at(10'000), 900);
  EXPECT_EQ(curves[1].reserved.at(10'000), 4096);
}

RC_GTEST_PROP(Projection, SpansTheWorkLaunchedInEachRange, (std::uint32_t seed)) {
  Trace trace = random_trace(seed, 120);
  for (std::size_t i = 0; i < trace.events.size(); i += 2) {
    const std::size_t at = trace.events[i].find("cpu_op");
    if (at != std::string::npos) trace.events[i].replace(at, 6, "user_annotation");
  }
  const RunPtr run = trace.run();
  const Timeline& timeline = *run->timeline;
  std::map<EventId, Interval> expected;
  for (const EventId work : timeline.all_events()) {
    if (timeline.kind(work) != Kind::Kernel) continue;
    for (EventId around = work; around != kNoEvent; around = timeline.parent(around)) {
      if (timeline.kind(around) != Kind::Range) continue;
      Interval& span = expected.try_emplace(around, timeline.interval(work)).first->second;
      span = {std::min(span.begin, timeline.start(work)), std::max(span.end, timeline.end(work))};
    }
  }
  const Projection projection = project_ranges(timeline, Launches(timeline));
  RC_ASSERT(projection.ranges.size() == expected.size());
  for (const EventId span : projection.spans.all_events())
    RC_ASSERT(projection.spans.interval(span) == expected.at(projection.ranges[index_of(span)]));
}

TEST(AutogradLink, JoinsTheOpThatMadeTheNodeToItsBackward) {
  const std::string_view number = R"({"Sequence number": 7})";
  Trace trace;
  trace.slice("cpu_op", "aten::empty", 10, 5, number).slice("cpu_op", "aten::mm", 20, 5, number);
  trace.slice("cpu_op", "aten::relu", 30, 5, R"({"Sequence number": 8})");
  const RunPtr run = trace.on(100, 101).slice("cpu_op", "MmBackward0", 90, 5, number).run();
  const Timeline& timeline = *run->timeline;
  const Flow link{event_named(timeline, "aten::mm"), event_named(timeline, "MmBackward0")};
  EXPECT_EQ(autograd_link(timeline, link.from), link);
  EXPECT_EQ(autograd_link(timeline, link.to), link);
  EXPECT_EQ(autograd_link(timeline, event_named(timeline, "aten::empty")), std::nullopt);
  EXPECT_EQ(autograd_link(timeline, event_named(timeline, "aten::relu")), std::nullopt);
}

TEST(AutogradLink, JoinsEachPassOverARetainedGraphAndTheOpAroundTheMaker) {
  const std::string_view number = R"({"Sequence number": 7})";
  Trace trace;
  trace.slice("cpu_op", "aten::linear", 10, 20, number).slice("cpu_op", "aten::mm", 15, 5, number);
  trace.on(100, 101).slice("cpu_op", "MmBackward0", 50, 5, number);
  const RunPtr run = trace.slice("cpu_op", "MmBackward0 again", 90, 5, number).run();
  const auto named = [&](std::string_view name) { return event_named(*run->timeline, name); };
  EXPECT_EQ(autograd_link(*run->timeline, named("aten::linear")),
            (Flow{named("aten::linear"), named("MmBackward0")}));
  EXPECT_EQ(autograd_link(*run->timeline, named("MmBackward0 again")),
            (Flow{named("aten::mm"), named("MmBackward0 again")}));
}

}  // namespace
}  // namespace warpsight::test

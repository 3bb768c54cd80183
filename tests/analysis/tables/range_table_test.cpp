// The tables against brute force, on any part of a run.

#include <algorithm>
#include <cmath>
#include <map>
#include <random>

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "analysis/index/arguments.h"
#include "analysis/index/gpu_activity.h"
#include "analysis/tables/call_tree.h"
#include "analysis/tables/row_events.h"
#include "base/statistics.h"
#include "tests/support/files.h"
#include "tests/support/traces.h"

namespace warpsight::test {
namespace {

struct Figures {
  std::int64_t calls = 0;
  Nanos cpu_self = 0;
  Nanos cpu_total = 0;
  Nanos gpu_self = 0;
  Nanos gpu_total = 0;
  Nanos max = 0;

  bool operator==(const Figures&) const = default;
};

// docs/reference/numbers.md, read literally and with no regard for speed.
std::map<std::string, Figures> brute_force(const Timeline& timeline, const TimeWindow& window) {
  const auto merges = [&](EventId event) {
    const EventId parent = timeline.parent(event);
    return parent != kNoEvent && timeline.name(parent) == timeline.name(event) &&
           std::ranges::count(timeline.events.parent, parent) == 1;
  };
  const auto call_of = [&](EventId event) {
    while (event != kNoEvent && merges(event)) event = timeline.parent(event);
    return event;
  };
  std::map<std::string, Figures> rows;
  for (const EventId event : timeline.all_events()) {
    const bool is_kernel = timeline.kind(event) == Kind::Kernel;
    const EventId timed_by = is_kernel && window.by_launch ? timeline.parent(event) : event;
    if (merges(event) || !window.span.contains(timeline.start(timed_by))) continue;
    Figures& row = rows[std::string(timeline.name(event))];
    ++row.calls;
    row.max = std::max(row.max, timeline.duration(event));
    (is_kernel ? row.gpu_self : row.cpu_self) += timeline.duration(event);
    (is_kernel ? row.gpu_total : row.cpu_total) += timeline.duration(event);
    for (const EventId other : timeline.all_events()) {
      if (timeline.kind(other) != Kind::Kernel) {
        if (!merges(other) && call_of(timeline.parent(other)) == event)
          row.cpu_self -= timeline.duration(other);
      } else if (timeline.kind(event) == Kind::Op) {
        if (call_of(op_around(timeline, other)) == event) row.gpu_self += timeline.duration(other);
        for (EventId up = other; up != kNoEvent; up = timeline.parent(up))
          row.gpu_total += up == event ? timeline.duration(other) : 0;
      }
    }
  }
  return rows;
}

TimeWindow random_window(const Timeline& timeline, std::uint32_t seed) {
  std::mt19937 random(seed);
  // On an event's start, where a boundary is easiest to get wrong.
  const Nanos a = timeline.start(id_at<EventId>(random() % timeline.size()));
  const Nanos b = timeline.start(id_at<EventId>(random() % timeline.size()));
  if (seed % 7 == 0) return {{0, timeline.wall + 1}};
  return {{std::min(a, b), std::max(a, b)}, random() % 2 == 0};
}

RC_GTEST_PROP(RangeTable, AgreesWithBruteForceInEveryGrouping, (std::uint32_t seed)) {
  const RunPtr run = random_trace(seed, 40).run();
  const TableSpec spec{id_at<GroupBy>(seed % 5), random_window(*run->timeline, seed)};
  std::map<std::string, Figures> summed;
  for (const OpRow& row : op_table(*run, spec).rows) {
    Figures& sum = summed[row.name];
    sum = {sum.calls + *row.calls,
           sum.cpu_self + row.cpu_self.value_or(0),
           sum.cpu_total + row.cpu_total.value_or(0),
           sum.gpu_self + row.gpu_self.value_or(0),
           sum.gpu_total + row.gpu_total.value_or(0),
           std::max(sum.max, *row.max)};
  }
  RC_ASSERT(summed == brute_force(*run->timeline, *spec.window));
}

RC_GTEST_PROP(RangeTable, ARowLeadsToTheEventsThatItCounts, (std::uint32_t seed)) {
  const RunPtr run = random_trace(seed, 40).run();
  const TableSpec spec{id_at<GroupBy>(seed % 6), random_window(*run->timeline, seed)};
  for (const OpRow& row : op_table(*run, spec).rows) {
    // An op's merged calls are events of the row as well.
    if (row.kind != Kind::Op)
      RC_ASSERT(std::ssize(events_of_row(*run->timeline, spec, row)) == *row.calls);
    for (const OpRow::Work& work : row.work)
      RC_ASSERT(std::ssize(events_of_row(*run->timeline, spec, row, &work)) == work.calls);
  }
}

RC_GTEST_PROP(RangeTable, OnTheGpuCreditsEachOpWithItsWorkInTheRange, (std::uint32_t seed)) {
  const RunPtr run = random_trace(seed, 40).run();
  const Timeline& timeline = *run->timeline;
  const Interval span = random_window(timeline, seed).span;
  std::map<std::string, Nanos> expected;
  for (const EventId event : timeline.all_events()) {
    if (timeline.kind(event) != Kind::Kernel || timeline.start(event) >= span.end ||
        (timeline.end(event) <= span.begin && timeline.start(event) < span.begin))
      continue;
    for (const EventId owner : {event, op_around(timeline, event)}) {
      if (owner != kNoEvent)
        expected[std::string(timeline.name(owner))] += timeline.duration(event);
    }
  }
  const TableSpec spec{GroupBy::Name, window_on_gpu(span)};
  std::map<std::string, Nanos> found;
  for (const OpRow& row : op_table(*run, spec).rows) {
    if (row.gpu_self > 0) found[row.name] = *row.gpu_self;
    for (const OpRow::Work& work : row.work)
      RC_ASSERT(std::ssize(events_of_row(timeline, spec, row, &work)) == work.calls);
  }
  RC_ASSERT(found == expected);
}

RC_GTEST_PROP(CallTree, HoldsTheTablesTotalsBothWaysUp, (std::uint32_t seed)) {
  const RunPtr run = random_trace(seed, 40).run();
  const TimeWindow window = random_window(*run->timeline, seed);
  const CallTreeSpec spec{seed % 2 == 0, seed % 3 == 0, true, window};
  const CallTree tree(run, spec);
  Nanos expected = 0;
  const Timeline& timeline = *run->timeline;
  for (const EventId event : timeline.all_events()) {
    if ((timeline.kind(event) == Kind::Kernel) != spec.by_gpu) continue;
    if (window.holds(timeline, event)) expected += timeline.duration(event);
    const EventId parent = timeline.parent(event);
    if (!spec.by_gpu && parent != kNoEvent && window.holds(timeline, parent))
      expected -= timeline.duration(event);
  }
  RC_ASSERT(tree.weight(CallTree::kRoot) == expected);
  for (CallTree::Index node = 0; node < tree.size(); ++node) {
    Nanos parts = spec.by_gpu ? tree[node].self.gpu : tree[node].self.cpu;
    for (CallTree::Index i = 0; i < tree[node].child_count; ++i)
      parts += tree.weight(tree[node].first_child + i);
    RC_ASSERT(parts == tree.weight(node));
  }
}

TEST(CallTree, NestsOpsInPythonFramesAndKernelsInLaunches) {
  const auto run = std::make_shared<const warpsight::Run>(import_one(trace_with_everything()));
  const auto largest_path = [](const CallTree& tree) {
    std::string path;
    for (CallTree::Index node = 0; tree[node].child_count > 0;) {
      node = tree[node].first_child;
      path += "/" + tree.names().short_name(tree[node].name);
    }
    return path;
  };
  EXPECT_EQ(largest_path(CallTree(run, {.by_gpu = true})),
            "/ProfilerStep*/train.py(3): main/aten::mm/cudaLaunchKernel/gemm");
  const CallTree upwards(run, {.bottom_up = true, .by_gpu = true, .with_python = false});
  EXPECT_EQ(largest_path(upwards), "/gemm/cudaLaunchKernel/aten::mm/ProfilerStep*");
  EXPECT_EQ(upwards.events_of(1), std::vector{event_named(*run->timeline, "gemm")});
}

RC_GTEST_PROP(Durations, GiveExactQuantiles, (std::uint32_t seed)) {
  std::mt19937_64 random(seed);
  std::vector<Nanos> all(1 + random() % 70);
  Durations durations;
  // On both sides of what four bytes hold.
  for (Nanos& each : all) durations.add(each = static_cast<Nanos>(random() >> (29 + random() % 5)));
  const Spread spread = std::move(durations).spread();
  std::ranges::sort(all);
  RC_ASSERT(*spread.min == all.front());
  RC_ASSERT(*spread.max == all.back());
  RC_ASSERT(*spread.median == (all[(all.size() - 1) / 2] + all[all.size() / 2] + 1) / 2);
  std::size_t covered = 1;
  while (covered * 100 < all.size() * 95) ++covered;
  RC_ASSERT(*spread.p95 == all[covered - 1]);
}

TEST(Durations, TheDeviationIsTheSamples) {
  Durations durations;
  for (const Nanos each : {2000, 4000, 4000, 4000, 5000, 5000, 7000, 9000}) durations.add(each);
  EXPECT_EQ(std::move(durations).spread().deviation, 2138);
}

RC_GTEST_PROP(Busy, IsTheUnionOverStreams, (std::uint32_t seed)) {
  std::mt19937 random(seed);
  Trace trace;
  std::vector<bool> covered(300);
  for (int i = 0; i < 20; ++i) {
    const auto start = static_cast<std::int64_t>(1 + random() % 250);
    const auto length = static_cast<std::int64_t>(1 + random() % 30);
    trace.on(0, static_cast<std::int64_t>(random() % 4)).slice("kernel", "k", start, length);
    std::fill_n(covered.begin() + start, length, true);
  }
  const RunPtr run = trace.run();
  const StreamTracks streams = streams_by_gpu(*run->timeline).begin()->second;
  RC_ASSERT(busy_total(*run->timeline, streams) == std::ranges::count(covered, true) * 1000);
}

TEST(OpTable, SumsAllocationsAndBytes) {
  Trace trace;
  trace.op("outer", 10, 100).op("inner", 20, 10);
  for (const auto& [time, bytes] : {std::pair(25, 4096), std::pair(60, -1024), std::pair(500, 8)}) {
    trace.event(R"({"ph": "i", "name": "[memory]", "pid": 100, "tid": 100, "ts": )" +
                std::to_string(time) + R"(, "args": {"Addr": 7, "Device Type": 1, "Bytes": )" +
                std::to_string(bytes) + "}}");
  }
  trace.on(0, 7).slice("gpu_memcpy", "copy", 30, 2, R"({"correlation": 5, "bytes": 1000})");
  trace.slice("gpu_memcpy", "copy", 40, 2, R"({"correlation": 6, "bytes": 24})");
  std::map<std::string, OpRow> rows;
  for (const OpRow& row : op_table(*trace.run()).rows) rows[row.name] = row;
  EXPECT_EQ(rows["inner"].gpu_memory_self, 4096);
  EXPECT_EQ(rows["outer"].gpu_memory_self, -1024);
  EXPECT_EQ(rows["outer"].gpu_memory_total, 3072);
  EXPECT_EQ(rows["outer"].cpu_memory_total, std::nullopt);
  EXPECT_EQ(rows["copy"].bytes, 1024);
}

}  // namespace
}  // namespace warpsight::test

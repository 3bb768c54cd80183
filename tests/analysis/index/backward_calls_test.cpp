#include <gtest/gtest.h>

#include "analysis/index/projection.h"
#include "analysis/tables/call_tree.h"
#include "tests/support/traces.h"

namespace warpsight::test {
namespace {

constexpr std::string_view kNode = "autograd::engine::evaluate_function: MmBackward0";

// Two steps, each with 10 µs of GPU work forward, 20 + 30 backward and 5 in the optimizer.
// The autograd thread is written first, so that its events have the lower ids.
Trace training(std::string_view node = kNode) {
  Trace trace;
  for (const std::int64_t at : {1000, 2000}) {
    trace.on(100, 101).op(node, at + 210, 50).kernel("dgrad", at + 220, at + 300, 20);
    trace.op(node, at + 300, 50).kernel("wgrad", at + 310, at + 600, 30);
    trace.on(100, 100).slice("user_annotation", "step", at, 900);
    trace.slice("user_annotation", "forward", at + 10, 100).kernel("gemm", at + 20, at + 50, 10);
    trace.slice("user_annotation", "gradients", at + 200, 200);
    trace.slice("user_annotation", "update", at + 500, 100).kernel("add", at + 510, at + 700, 5);
  }
  return trace;
}

OpRow row_named(const Trace& trace, std::string_view name, const TableSpec& spec = {}) {
  for (const OpRow& row : op_table(*trace.run(), spec).rows) {
    if (row.name == name) return row;
  }
  throw std::runtime_error("no row is called " + std::string(name));
}

TEST(BackwardCalls, CountInTheGpuTotalOfTheRangesAroundThem) {
  for (const std::string_view node : {kNode, std::string_view("MmBackward0")}) {
    const Trace trace = training(node);
    EXPECT_EQ(row_named(trace, "gradients").gpu_total, 100'000);
    EXPECT_EQ(row_named(trace, "gradients").gpu_self, 0);
    EXPECT_EQ(row_named(trace, "step").gpu_total, 130'000);
    EXPECT_EQ(row_named(trace, "update").gpu_total, 10'000);
    EXPECT_EQ(row_named(trace, node).gpu_total, 100'000);
  }
  const TableSpec first_step{GroupBy::Name, TimeWindow{{0, 900'000}, true}};
  EXPECT_EQ(row_named(training(), "gradients", first_step).gpu_total, 50'000);
}

TEST(BackwardCalls, AThreadWithNoOpsIsKnownByItsName) {
  Trace trace = training("work");
  EXPECT_EQ(row_named(trace, "gradients").gpu_total, 0);
  trace.event(R"({"ph": "M", "name": "thread_name", "pid": 100, "tid": 101,
                  "args": {"name": "pt_autograd_0"}})");
  EXPECT_EQ(row_named(trace, "gradients").gpu_total, 100'000);
}

TEST(BackwardCalls, OtherThreadsAndProcessesGetNone) {
  Trace trace = training();
  trace.on(100, 102).slice("user_annotation", "prefetch", 1, 5000).kernel("resize", 5, 10, 1);
  trace.on(200, 200).slice("user_annotation", "backward", 1, 5000);
  EXPECT_EQ(row_named(trace, "prefetch").gpu_total, 1000);
  EXPECT_EQ(row_named(trace, "backward").gpu_total, 0);
  EXPECT_EQ(row_named(trace, "gradients").gpu_total, 100'000);
}

TEST(BackwardCalls, ANodeThatTheCallerRunsItselfCountsOnce) {
  Trace trace = training();
  trace.op("autograd::engine::evaluate_function: OnCpu", 1205, 50).kernel("cast", 1206, 1400, 1);
  EXPECT_EQ(row_named(trace, "autograd::engine::evaluate_function: OnCpu").gpu_total, 1000);
  EXPECT_EQ(row_named(trace, "gradients").gpu_total, 101'000);
}

TEST(BackwardCalls, HangUnderTheirRangeInTheTreeOfGpuTime) {
  const RunPtr run = training().run();
  const CallTree tree(run, {.by_gpu = true});
  ASSERT_EQ(tree[CallTree::kRoot].child_count, 1);
  EXPECT_EQ(tree.weight(CallTree::kRoot), 130'000);
  const CallTree::Index range = tree[tree[CallTree::kRoot].first_child].first_child;
  EXPECT_EQ(tree.names().name(tree[range].name), "gradients");
  EXPECT_EQ(tree.weight(range), 100'000);
  EXPECT_EQ(CallTree(run, {})[CallTree::kRoot].child_count, 2);
}

TEST(BackwardCalls, WidenTheProjectedRange) {
  const RunPtr run = training().run();
  const Timeline& timeline = *run->timeline;
  const Projection projection = project_ranges(timeline, Launches(timeline));
  std::vector<Interval> spans;
  for (const EventId span : projection.spans.all_events()) {
    if (timeline.name(projection.ranges[index_of(span)]) == "gradients")
      spans.push_back(projection.spans.interval(span));
  }
  EXPECT_EQ(spans, (std::vector<Interval>{{300'000, 630'000}, {1'300'000, 1'630'000}}));
}

}  // namespace
}  // namespace warpsight::test

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "analysis/run/analysed_run.h"
#include "analysis/steps/scope.h"
#include "analysis/tables/call_tree.h"
#include "base/units.h"
#include "report/tables/op_columns.h"
#include "tests/support/files.h"
#include "tests/support/traces.h"

namespace warpsight::test {
namespace {

OpRow row_of(const OpTable& table, std::string_view name) {
  for (const OpRow& row : table.rows) {
    if (row.name == name && row.kind != Kind::GpuRange) return row;
  }
  throw std::runtime_error("no row is called " + std::string(name));
}

TEST(OpTable, SizesMayBeWrittenWithAPointOrAsText) {
  for (const std::string size : {"4000", "4000.0", "4000.000", R"("4000")"}) {
    const RunPtr run =
        Trace().on(0, 7).slice("gpu_memcpy", "Memcpy", 1, 5, R"({"bytes": )" + size + "}").run();
    EXPECT_EQ(row_of(op_table(*run), "Memcpy").bytes, 4000) << size;
  }
}

TEST(OpTable, WorkBelongsToTheInnermostOpAroundItsLaunch) {
  const OpTable table = op_table(*Trace()
                                      .op("linear", 0, 100)
                                      .op("mm", 10, 50)
                                      .kernel("gemm", 20, 500, 70)
                                      .kernel("bias", 80, 600, 5)
                                      .run());
  EXPECT_EQ(row_of(table, "mm").gpu_self, 70'000);
  EXPECT_EQ(row_of(table, "mm").cpu_self, 49'000);
  EXPECT_EQ(row_of(table, "linear").gpu_self, 5000);
  EXPECT_EQ(row_of(table, "linear").gpu_total, 75'000);
  EXPECT_EQ(row_of(table, "gemm").launched_by, "mm");
  EXPECT_EQ(row_of(table, "gemm").cpu_self, std::nullopt);
}

TEST(OpTable, AnOnlyChildWithItsParentsNameIsTheSameCall) {
  const OpRow merged =
      row_of(op_table(*Trace().op("a", 0, 100).op("a", 10, 50).kernel("k", 20, 200, 7).run()), "a");
  EXPECT_EQ(merged.calls, 1);
  EXPECT_EQ(merged.cpu_total, 100'000);
  EXPECT_EQ(merged.cpu_self, 99'000);
  EXPECT_EQ(merged.gpu_total, 7000);
  EXPECT_EQ(
      row_of(op_table(*Trace().op("a", 0, 100).op("a", 10, 50).op("b", 70, 5).run()), "a").calls,
      2);
}

TEST(OpTable, OverheadTakesCpuTimeAndNoGpuTime) {
  const OpTable table = op_table(import_one(trace_with_everything()));
  EXPECT_EQ(row_of(table, "cudaLaunchKernel").cpu_self, 6000);
  EXPECT_EQ(row_of(table, "Lazy Function Loading").gpu_total, 0);
  EXPECT_EQ(row_of(table, "ProfilerStep*").gpu_total, 100'000);
  EXPECT_EQ(table.gpu_time, 120'000);
  // The step, the backward op and the open slice. Python frames and async slices add nothing.
  EXPECT_EQ(table.cpu_self, 340'000);
}

TEST(OpTable, ALaunchThatOutlastsItsOpIsStillItsOwn) {
  const std::string_view id = R"({"correlation": 1})";
  Trace trace;
  trace.op("mm", 10, 10).slice("cuda_runtime", "cudaLaunchKernel", 15, 6, id);
  const RunPtr run = trace.on(0, 7).slice("kernel", "gemm", 30, 80, id).run();
  EXPECT_EQ(row_of(op_table(*run), "mm").gpu_self, 80'000);
  const CallTree tree(run, {.by_gpu = true});
  EXPECT_EQ(tree.names().name(tree[tree[CallTree::kRoot].first_child].name), "mm");
}

TEST(OpTable, WaitsKeepTheirTimesAndHaveNoShareOfSelfCpuTime) {
  Trace trace;
  trace.op("select", 1, 30).slice("os_runtime", "ioctl", 40, 10);
  trace.on(100, 101).slice("os_runtime", "poll", 1, 5000);
  trace.on(100, 102).slice("user_annotation", "gloo:all_reduce", 1, 900).op("copy", 5, 10);
  const OpTable table = op_table(*trace.run());
  EXPECT_EQ(table.cpu_self, 50'000);
  EXPECT_EQ(row_of(table, "poll").cpu_self, 5'000'000);
  EXPECT_EQ(row_of(table, "gloo:all_reduce").cpu_self, 890'000);
  const auto columns = op_columns(table);
  const auto& [heading, share] = *std::ranges::find_if(
      columns, [](const auto& column) { return column.heading.key == "cpu_share"; });
  EXPECT_EQ(share(row_of(table, "select")), Cell(0.6));
  EXPECT_EQ(share(row_of(table, "poll")), Cell());
  EXPECT_EQ(share(row_of(table, "gloo:all_reduce")), Cell());
}

TEST(OpTable, UntimedEventsCountAsCallsOnly) {
  const OpRow row =
      row_of(op_table(*Trace().op("a", 0, 0).op("a", 10, 2).op("a", 20, 5).run()), "a");
  EXPECT_EQ(row.calls, 3);
  EXPECT_EQ(row.min, 2000);
  EXPECT_EQ(row.median, 3500);
}

TEST(OpTable, GroupsByStackOpAndStream) {
  const auto run = import_one(trace_with_everything());
  EXPECT_EQ(row_of(op_table(run, GroupBy::Stack), "gemm").group, "train.py(3): main");
  EXPECT_EQ(row_of(op_table(run, GroupBy::Op), "gemm").group, "aten::mm");
  EXPECT_EQ(row_of(op_table(run, GroupBy::Stream), "gemm").group, "GPU 1 stream 7");
}

TEST(OpTable, AStepHoldsTheWorkThatItLaunched) {
  Trace trace;
  trace.slice("user_annotation", "ProfilerStep#1", 0, 100)
      .slice("user_annotation", "ProfilerStep#2", 100, 100)
      .on(100, 101)
      .kernel("late", 50, 150, 10);
  EXPECT_EQ(op_table(restrict_to(*trace.run(), {.step = 1})).gpu_time, 10'000);
  EXPECT_EQ(op_table(restrict_to(*trace.run(), {.step = 2})).gpu_time, std::nullopt);
}

RC_GTEST_PROP(OpTable, TimeIsConservedInEveryGrouping, (std::uint32_t seed)) {
  const RunPtr run = random_trace(seed, 60).run();
  const Timeline& timeline = *run->timeline;
  Nanos outermost = 0;
  Nanos kernels = 0;
  for (const EventId event : timeline.all_events()) {
    if (timeline.kind(event) == Kind::Kernel) kernels += timeline.duration(event);
    if (timeline.parent(event) == kNoEvent) outermost += timeline.duration(event);
  }
  const OpTable table = op_table(*run, id_at<GroupBy>(seed % 5));
  Nanos of_ops = 0;
  for (const OpRow& row : table.rows) of_ops += row.kind == Kind::Op ? row.gpu_self.value_or(0) : 0;
  RC_ASSERT(*table.cpu_self == outermost);
  RC_ASSERT(of_ops == kernels);
}

TEST(Units, KeepThreeOrFourDigits) {
  EXPECT_EQ(format_duration(999), "999 ns");
  EXPECT_EQ(format_duration(12'624'000), "12.62 ms");
  EXPECT_EQ(format_duration(999'990), "1.00 ms");
  EXPECT_EQ(format_change(-100'722'004), "−100.7 ms");
  EXPECT_EQ(format_count(-1'234'567), "−1,234,567");
  EXPECT_EQ(format_ratio(0.25), "4.00× faster");
  EXPECT_EQ(format_time(382'500'000, 500'000), "382.5 ms");
  EXPECT_EQ(parse_duration("1.5 ms"), 1'500'000);
  EXPECT_EQ(parse_duration("15"), std::nullopt);
}

TEST(Scope, AStepWithNoMarkKeepsTheTimeBeforeItsFirstEvent) {
  Trace trace;
  for (std::int64_t at = 0; at < 60'000; at += 10'000) {
    trace.op("aten::mm", at + 8000, 1000)
        .slice("user_annotation", "Optimizer.step#SGD.step", at + 9000, 1000);
  }
  EXPECT_EQ(restrict_to(*trace.run(), {.step = 3}).timeline->wall, 10'000'000);
}

}  // namespace
}  // namespace warpsight::test

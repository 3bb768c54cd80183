#include "storage/export/chrome_json.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <random>

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "storage/build/run_builder.h"
#include "tests/support/files.h"
#include "tests/support/tables.h"
#include "tests/support/traces.h"

namespace warpsight::test {
namespace {

// Reads as Perfetto does: each time is a double, which is then rounded to nanoseconds.
int crossing_pairs(const std::string& json) {
  std::map<std::string, std::vector<Interval>> by_thread;
  for (const JsonMember& event : json_members(json_members(json).back().json)) {
    const std::vector<JsonMember> members = json_members(event.json);
    const auto text = [&](const char* key) { return find_member(members, key).value_or(""); };
    const auto time = [&](const char* key) { return std::llround(std::stod(text(key)) * 1000); };
    if (text("ph") != "X" && text("ph") != "B") continue;
    by_thread[text("pid") + "/" + text("tid")].push_back(
        {time("ts"),
         text("ph") == "X" ? time("ts") + time("dur") : std::numeric_limits<Nanos>::max()});
  }
  int pairs = 0;
  for (const auto& [thread, slices] : by_thread) {
    for (const Interval a : slices) {
      for (const Interval b : slices)
        pairs += a.begin < b.begin && b.begin < a.end && a.end < b.end;
    }
  }
  return pairs;
}

// Slices of every role at random on two threads, so close that many touch or cross. With a `gap`,
// about half of them come that much later.
Run tangled_run(std::uint32_t seed, Nanos first, Nanos gap) {
  constexpr std::array<std::pair<const char*, Kind>, 6> kSorts = {
      {{"cpu_op", Kind::Op},
       {"python_function", Kind::Python},
       {"kernel", Kind::Kernel},
       {"cuda_sync", Kind::Sync},
       {"gpu_user_annotation", Kind::GpuRange},
       {"overhead", Kind::Overhead}}};
  std::mt19937 random(seed);
  const auto below = [&random](std::uint32_t limit) {
    return static_cast<Nanos>(random() % limit);
  };
  RunBuilder builder;
  for (int i = 0; i < 60; ++i) {
    const auto& [category, kind] = kSorts[random() % kSorts.size()];
    builder.add({.thread = builder.thread_id(builder.process_id("1"), i % 2 == 0 ? "7" : "main"),
                 .symbol = builder.symbol_id("e" + std::to_string(i), category, kind),
                 .start = first + below(2) * gap + below(40) * 53,
                 .duration = below(12) * 53,
                 .flags = gap == 0 && below(30) == 0 ? kUnclosed : std::uint8_t{0}});
  }
  builder.run().format = "pytorch-trace";
  Progress progress;
  return std::move(builder).finish(progress);
}

RC_GTEST_PROP(ExportedSlices, NeverCrossOnOneThreadAndReadBackTheSame, (std::uint32_t seed)) {
  constexpr Nanos kSince1970 = 1'700'000'000'123'456'789;
  const Nanos first = *rc::gen::element<Nanos>(1, 7'800'000'000'000'001, kSince1970);
  const Nanos gap = *rc::gen::element<Nanos>(0, 0, kSince1970);
  Run run = tangled_run(seed, first, gap);
  const std::string json = exported(run);
  RC_ASSERT(crossing_pairs(json) == 0);
  const Run again = import_one(json);
  run.timeline->clock_base = again.timeline->clock_base;
  RC_ASSERT(dump_events(*again.timeline) == dump_events(*run.timeline));
  RC_ASSERT(again.timeline->threads.size() == run.timeline->threads.size());
}

TEST(ExportedSlices, KernelsKeepTheirStreamWhenASyncRecordCrossesThem) {
  Trace trace;
  trace.on(0, 7).slice("cuda_sync", "wait", 1, 10).slice("kernel", "gemm", 5, 10);
  const std::string json = exported(*trace.run());
  EXPECT_EQ(crossing_pairs(json), 0);
  EXPECT_THAT(json, testing::HasSubstr(R"("name":"gemm","pid":0,"tid":7,)"));
}

TEST(ExportedTables, ReadBackTheSame) {
  auto run = import_one(trace_with_everything());
  fill_tables(run);
  run.metrics[0].value = 1.5e9 / 7;  // It takes every digit to come back.
  const auto again = import_one(exported(import_one(exported(run))));
  EXPECT_EQ(again.summary, run.summary);
  EXPECT_EQ(again.measurements, run.measurements);
  EXPECT_EQ(again.metrics, run.metrics);
  EXPECT_EQ(again.metadata, run.metadata);
}

TEST(ExportedTables, OneOfAnotherFormIsReported) {
  for (const std::string list : {"7", "[1]", R"([{"value": "many"}])"}) {
    const RunPtr run = Trace().op("a", 1, 1).with(R"("warpsightMetrics": )" + list).run();
    EXPECT_TRUE(run->metrics.empty()) << list;
    EXPECT_EQ(run->diagnostics.count(DiagnosticCode::Dropped), 1) << list;
  }
}

}  // namespace
}  // namespace warpsight::test

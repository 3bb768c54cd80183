// Loading a part of a run must give what loading all of it and cutting it gives.
#include <algorithm>
#include <random>

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "analysis/steps/scope.h"
#include "app/engine/open.h"
#include "app/engine/save.h"
#include "tests/app/cli/command.h"
#include "tests/storage/import/databases.h"
#include "tests/support/traces.h"

namespace warpsight::test {
namespace {

using testing::HasSubstr;

RunPtr open_one(const std::string& path, const Scope& scope = {}) {
  Progress progress;
  return open_inputs({path}, progress, scope).runs.at(0);
}

std::string cut(const RunPtr& run, const Scope& scope) {
  try {
    return dump_events(*restrict_to(*run, scope).timeline);
  } catch (const Error& error) {
    return error.what();
  }
}

std::string saved_copy(const std::string& path) {
  Progress progress;
  save_runs(std::vector{open_one(path)}, path + ".warpsight", progress);
  return path + ".warpsight";
}

// Steps of 100 µs, each with an op whose kernel runs 250 µs after its launch.
Trace steps_with_late_kernels(int steps) {
  Trace trace;
  for (std::int64_t step = 0; step < steps; ++step) {
    const std::int64_t start = 1000 + 100 * step;
    trace.slice("user_annotation", "ProfilerStep#" + std::to_string(step), start, 99);
    trace.op("op", start + 1, 50).kernel("kernel", start + 2, start + 252, 20);
  }
  return trace;
}

RC_GTEST_PROP(Parts, AreTheSameAsACutOfTheWholeInAnyOrderOfEvents, (std::uint32_t seed)) {
  std::mt19937 random(seed);
  Trace trace = random_trace(seed, 60);
  trace.on(100, 99);
  for (std::int64_t step = 0; step < 4; ++step)
    trace.slice("user_annotation", "ProfilerStep#" + std::to_string(step), 1000 + 150 * step, 149);
  std::ranges::shuffle(trace.events, random);
  Scope scope;
  if (random() % 2 == 0) scope.step = random() % 5;
  if (random() % 2 == 0) scope.from = random() % 500'000;
  if (random() % 2 == 0 || scope.is_whole_run()) scope.to = random() % 900'000;

  const Command folder;
  const std::string json = folder.file("trace.json", trace.json());
  const std::string expected = cut(open_one(json), scope);
  RC_ASSERT(cut(open_one(json, scope), scope) == expected);
  RC_ASSERT(cut(open_one(saved_copy(json), scope), scope) == expected);
}

TEST(Parts, CountOnlyTheirOwnLostKernels) {
  const Command folder;
  Trace trace = steps_with_late_kernels(10);
  trace.slice("cuda_runtime", "cudaLaunchKernel", 1260, 5, R"({"correlation": 999})");
  const std::string json = folder.file("trace.json", trace.json());
  for (const std::string& path : {json, saved_copy(json)}) {
    for (const Scope& scope :
         {Scope{.step = 2}, Scope{.step = 5}, Scope{.from = 400'000, .to = 600'000}}) {
      const auto part = restrict_to(*open_one(path, scope), scope);
      EXPECT_EQ(part.diagnostics.count(DiagnosticCode::LaunchWithoutKernel),
                scope.step == 2 ? 1 : 0)
          << path;
    }
  }
}

TEST(Parts, KeepCountersFlowsAndPairedEvents) {
  const Command folder;
  const std::string json = folder.file("trace.json", trace_with_everything());
  const RunPtr whole = open_one(json);
  const Nanos eighth = whole->timeline->wall / 8;
  for (const std::string& path : {json, saved_copy(json)}) {
    for (Nanos from = 0; from < 8 * eighth; from += eighth) {
      const Scope scope{.from = from, .to = from + 3 * eighth};
      EXPECT_EQ(cut(open_one(path, scope), scope), cut(whole, scope)) << path << " from " << from;
    }
  }
}

TEST(Parts, KeepSamplesAllocationsAndDependencies) {
  const Command folder;
  const std::string json =
      folder.file("trace.json", read_file(source_path("tests/fixtures/made-up-stacks.json")));
  const RunPtr whole = open_one(json);
  for (const std::string& path : {json, saved_copy(json)}) {
    for (const Scope& scope :
         {Scope{.step = 0}, Scope{.step = 1}, Scope{.from = 15'000, .to = 112'000}})
      EXPECT_EQ(cut(open_one(path, scope), scope), cut(whole, scope)) << path;
  }
}

TEST(Steps, InfoAndAnalyzeBothLeaveWarmUpOutOfTheStepTime) {
  Trace trace;
  trace.slice("user_annotation", "ProfilerStep#0", 1, 100);
  for (int step = 1; step <= 3; ++step)
    trace.slice("user_annotation", "ProfilerStep#" + std::to_string(step), 91 + 10 * step, 10);
  const Command command;
  const std::string path = command.file("steps.json", trace.json());
  EXPECT_EQ(Command::json({"info", path})["runs"][0]["step_time_ns"], 10'000);
  EXPECT_EQ(Command::json({"analyze", path})["runs"][0]["step_time_ns"], 10'000);
  const Outcome mistyped = Command::run({"table", path, "--step", "1", "--step-range", "typo"});
  EXPECT_NE(mistyped.err.find("no range called or matching 'typo'"), std::string::npos)
      << mistyped.err;
}

TEST(Parts, LeaveMostEventsOnTheDisk) {
  const Command folder;
  const std::string json = folder.file("trace.json", steps_with_late_kernels(10'000).json());
  for (const std::string& path : {json, saved_copy(json)}) {
    const Scope time{.from = 500'000'000, .to = 501'000'000};
    EXPECT_LT(open_one(path, time)->timeline->size(), 40'000 / 8) << path;

    const Scope step{.step = 5000};
    const RunPtr part = open_one(path, step);
    EXPECT_LT(part->timeline->size(), 10'000 + 30'000 / 8) << path;
    const Timeline one = *restrict_to(*part, step).timeline;
    EXPECT_EQ(one.size(), 4U);
    EXPECT_EQ(one.start(event_named(one, "kernel")), 252'000);
  }
}

TEST(Parts, OfAnNsightExport) {
  const Command folder;
  const std::string path = folder.file("report.sqlite", database_bytes(R"(
    CREATE TABLE StringIds(id, value);
    INSERT INTO StringIds VALUES (1, 'kernel'), (2, 'cudaLaunchKernel');
    CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME AS
      WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 20000)
      SELECT 100 * i AS start, 100 * i + 5 AS end, 2 AS nameId, i AS correlationId FROM n;
    CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL AS
      SELECT start + 250 AS start, end + 270 AS end, 1 AS demangledName, correlationId
      FROM CUPTI_ACTIVITY_KIND_RUNTIME)"));
  const Scope scope{.from = 1'000'000, .to = 1'001'000};
  const RunPtr part = open_one(path, scope);
  EXPECT_LT(part->timeline->size(), 40'000 / 8);
  EXPECT_EQ(restrict_to(*part, scope).timeline->size(), 20U);
  EXPECT_EQ(cut(part, scope), cut(open_one(path), scope));
}

TEST(Parts, RaiseNoWarningOfLaunchesThatLostTheirKernels) {
  const Command folder;
  const std::string json = folder.file("trace.json", steps_with_late_kernels(5000).json());
  for (const char* step : {"1023", "1024", "2047"}) {
    const Outcome outcome = Command::run({"table", json, "--step", step});
    EXPECT_THAT(outcome.out, HasSubstr("kernel"));
    EXPECT_EQ(outcome.err, "");
  }
}

}  // namespace
}  // namespace warpsight::test

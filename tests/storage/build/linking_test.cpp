#include <gtest/gtest.h>

#include "tests/support/files.h"
#include "tests/support/traces.h"

namespace warpsight::test {
namespace {

std::string with_id(int id) {
  return R"({"correlation": )" + std::to_string(id) + "}";
}

// A launch for each number, with so many kernels.
Trace graph_launches(std::string_view call, const std::vector<int>& kernels) {
  Trace trace;
  int id = 0;
  for (const int count : kernels) {
    ++id;
    trace.on(100, 100).slice("cuda_runtime", call, 100 * id, 10, with_id(id)).on(0, 7);
    for (int i = 0; i < count; ++i) trace.slice("kernel", "k", 100 * id + 20 + i, 1, with_id(id));
  }
  return trace;
}

std::int64_t lost_kernels(const Trace& trace) {
  return trace.run()->diagnostics.count(DiagnosticCode::LaunchWithoutKernel);
}

TEST(LostKernels, AGraphLaunchLosesTheUsualNumber) {
  for (const char* call : {"cudaGraphLaunch", "cuGraphLaunch", "hipGraphLaunch"}) {
    EXPECT_EQ(lost_kernels(graph_launches(call, {4, 4, 4})), 0) << call;
    EXPECT_EQ(lost_kernels(graph_launches(call, {4, 0, 30, 4, 0, 1})), 8) << call;
    EXPECT_EQ(lost_kernels(graph_launches(call, {0, 0, 0})), 3) << call;
  }
}

TEST(LostKernels, AGraphLaunchAndItsDriverCallAreOne) {
  Trace trace = graph_launches("cudaGraphLaunch", {3, 0});
  trace.on(100, 100).slice("cuda_driver", "cuGraphLaunch", 101, 5, with_id(8));
  EXPECT_EQ(lost_kernels(trace.slice("cuda_driver", "cuGraphLaunch", 201, 5, with_id(9))), 3);
}

TEST(LostKernels, ACopyIsTheWorkOfAGraphAndASyncMarkerIsNot) {
  const auto with = [](const char* category) {
    return graph_launches("cudaGraphLaunch", {0}).slice(category, "x", 120, 1, with_id(1));
  };
  EXPECT_EQ(lost_kernels(with("gpu_memcpy")), 0);
  EXPECT_EQ(lost_kernels(with("cuda_sync")), 1);
}

TEST(LostKernels, AGraphLaunchThatIsCapturedRunsNothing) {
  Trace trace = graph_launches("hipGraphLaunch", {0, 0});
  trace.on(100, 100).slice("cuda_runtime", "hipStreamBeginCapture", 90, 1);
  EXPECT_EQ(lost_kernels(trace.slice("cuda_runtime", "hipStreamEndCapture", 150, 1)), 1);
}

std::string parent_name(const Timeline& timeline, std::string_view name) {
  const EventId parent = timeline.parent(event_named(timeline, name));
  return parent == kNoEvent ? "none" : std::string(timeline.name(parent));
}

TEST(Nesting, ACallThatJustOutlastsItsOpIsInsideIt) {
  const auto parent_of = [](const char* category, std::int64_t start, std::int64_t duration) {
    Trace trace;
    trace.op("outer", 1, 9000).op("op", 100, 900).slice(category, "call", start, duration);
    return parent_name(*trace.run()->timeline, "call");
  };
  EXPECT_EQ(parent_of("cuda_runtime", 995, 6), "op");
  EXPECT_EQ(parent_of("cuda_runtime", 999, 6), "outer");
  EXPECT_EQ(parent_of("cuda_runtime", 200, 1000), "outer");
  EXPECT_EQ(parent_of("user_annotation", 995, 6), "outer");
}

TEST(Nesting, TheNextOpIsNotInsideACallThatOutlastsItsOp) {
  const RunPtr run =
      Trace().op("op", 10, 10).slice("cuda_runtime", "call", 12, 11).op("next", 21, 1).run();
  EXPECT_EQ(parent_name(*run->timeline, "call"), "op");
  EXPECT_EQ(parent_name(*run->timeline, "next"), "none");
}

// Both ranks launch before either kernel starts, with the same id.
Run merged_ranks(const std::string& first, const std::string& second) {
  Trace trace;
  const auto add = [&](const std::string& category, const std::string& name, const std::string& pid,
                       int start) {
    trace.event(R"({"ph": "X", "tid": 1, "dur": 2, "args": {"correlation": 1}, "cat": ")" +
                category + R"(", "name": ")" + name + R"(", "pid": ")" + pid + R"(", "ts": )" +
                std::to_string(start) + "}");
  };
  add("cuda_runtime", "first launch", first + "4711", 10);
  add("cuda_runtime", "second launch", second + "4712", 20);
  add("kernel", "first kernel", first + "0", 30);
  add("kernel", "second kernel", second + "1", 40);
  return import_one(trace.json());
}

TEST(MergedRanks, ALabelSaysWhoseLaunchItIs) {
  for (const auto& run : {merged_ranks("[TP00] ", "[TP01] "), merged_ranks("rank0_", "rank1_"),
                          merged_ranks("", "[TP01] ")}) {
    EXPECT_EQ(parent_name(*run.timeline, "first kernel"), "first launch");
    EXPECT_EQ(parent_name(*run.timeline, "second kernel"), "second launch");
    EXPECT_TRUE(run.diagnostics.all().empty());
  }
  EXPECT_EQ(merged_ranks("", "").diagnostics.count(DiagnosticCode::AmbiguousLaunch), 2);
}

}  // namespace
}  // namespace warpsight::test

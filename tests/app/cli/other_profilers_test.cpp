#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/app/cli/command.h"
#include "tests/storage/import/databases.h"
#include "tests/support/traces.h"

namespace warpsight::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class OtherProfilers : public testing::Test, public Command {
 protected:
  std::string analysis_of(const Trace& trace) const {
    return run({"analyze", file("trace.json", trace.json())}).out;
  }
  // The host launches a kernel of 2 µs every 50 µs.
  std::string analysis_of_slow_launches(const std::string& call) const {
    Trace trace;
    for (int i = 0; i < 40; ++i)
      trace.op("aten::add", 50 * i, 45).kernel("add", 50 * i + 5, 50 * i + 10, 2);
    for (std::string& event : trace.events) {
      if (const std::size_t at = event.find("cudaLaunchKernel"); at != std::string::npos)
        event.replace(at, 16, call);
    }
    return analysis_of(trace);
  }
};

TEST_F(OtherProfilers, GetAdviceInTheTermsOfTheirRuntime) {
  EXPECT_THAT(analysis_of_slow_launches("cudaLaunchKernel"), HasSubstr("kernels: CUDA graphs"));
  EXPECT_THAT(analysis_of_slow_launches("cudaGraphLaunch"), HasSubstr("are graphs already"));
  EXPECT_THAT(analysis_of_slow_launches("hipLaunchKernel"),
              testing::AllOf(HasSubstr("in HIP graphs"), Not(HasSubstr("CUDA"))));
  for (const char* call : {"Node@launch", "urEnqueueKernelLaunch", "runFunction"}) {
    EXPECT_THAT(analysis_of_slow_launches(call),
                testing::AllOf(HasSubstr("if the device has it"), Not(HasSubstr("CUDA"))));
  }
}

TEST_F(OtherProfilers, ACallOfSetUpIsChargedOnlyItsOwnTime) {
  Trace trace;
  trace.slice("cuda_runtime", "__hipRegisterFatBinary", 0, 10)
      .slice("cuda_runtime", "hipMalloc", 400'000, 300'000)
      .kernel("add", 800'000, 800'010, 1000);
  EXPECT_THAT(analysis_of(trace),
              testing::AllOf(HasSubstr("800.0 ms, of which hipMalloc takes 300.0 ms."),
                             testing::ContainsRegex("hipMalloc +300.0 ms")));
}

TEST_F(OtherProfilers, BlockUntilReadyIsAWait) {
  Trace trace;
  trace.kernel("fusion", 0, 10, 100)
      .slice("python_function", "$api.py:3154 block_until_ready", 20, 50'100)
      .on(100, 101)
      .kernel("fusion", 50'000, 50'010, 100);
  const nlohmann::json finding =
      json({"analyze", file("trace.json", trace.json())})["runs"][0]["findings"][0];
  EXPECT_EQ(finding["code"], "sync_stall");
  EXPECT_THAT(finding["advice"].get<std::string>(), HasSubstr("Python only waits there"));
}

TEST_F(OtherProfilers, ProtonHasATree) {
  const std::string profile = file("p.hatchet", R"json([{"children":[{"children":[
{"children":[],"frame":{"name":"add"},"metrics":{"count":2,"time (ns)":30}},
{"children":[{"children":[],"frame":{"name":"add"},"metrics":{"count":1,"time (ns)":100}}],
"frame":{"name":"inner"},"metrics":{"cpu_time (ns)":4}}],
"frame":{"name":"outer"},"metrics":{"cpu_time (ns)":9}}],"frame":{"name":"ROOT"},"metrics":{}}])json");
  std::string outline;
  const nlohmann::json tree = json({"tree", profile});
  for (const nlohmann::json& node : tree["nodes"]) {
    outline +=
        fmt::format("{} {} {} {};", node["depth"].dump(), node["short_name"].get<std::string>(),
                    node["gpu_total_ns"].dump(), node["calls"].dump());
  }
  EXPECT_EQ(outline, "0 outer 130 null;1 inner 100 null;2 add 100 1;1 add 30 2;");
  EXPECT_EQ(json({"tree", profile, "--bottom-up"})["nodes"][0]["calls"], 3);
  EXPECT_EQ(json({"tree", profile, "--by", "cpu"})["total_ns"], 9);
}

TEST_F(OtherProfilers, ACutDatabaseGetsNoVerdict) {
  const std::string bytes = database_bytes(
      "CREATE TABLE StringIds(id, value); INSERT INTO StringIds VALUES (1, 'add');"
      "CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL(start, end, demangledName);"
      "WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 900) "
      "INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL SELECT 1000 * i, 1000 * i + 990, 1 FROM n");
  const std::string cut = file("cut.sqlite", bytes.substr(0, bytes.size() / 2));
  EXPECT_EQ(json({"analyze", cut})["runs"][0]["bound"], "unknown");
  EXPECT_EQ(json({"diff", file("whole.sqlite", bytes), cut})["verdict"], "inconclusive");
  EXPECT_THAT(run({"path", cut}).err, HasSubstr("is a database that is cut off"));
}

}  // namespace
}  // namespace warpsight::test

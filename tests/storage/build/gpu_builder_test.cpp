#include "storage/build/gpu_builder.h"

#include <random>

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "storage/build/spilling_builder.h"
#include "tests/support/traces.h"

namespace warpsight::test {
namespace {

using testing::ElementsAre;
using testing::UnorderedElementsAre;

warpsight::Run finished(GpuBuilder<RunBuilder>& gpu) {
  Progress progress;
  return std::move(gpu).finish(progress);
}

// The names of the streams that kernels of these processes and places come to lie on.
std::vector<std::string> streams_of(const std::vector<std::pair<int, StreamArgs>>& kernels) {
  GpuBuilder<RunBuilder> gpu;
  for (const auto& [pid, place] : kernels)
    gpu.add(gpu.work(pid, place, gpu.symbol("k", Kind::Kernel)), 10, 1);
  const warpsight::Run run = finished(gpu);
  std::vector<std::string> names;
  for (const Track& track : run.timeline->tracks)
    names.push_back(run.timeline->process(track).name + ", " + run.timeline->thread(track).name);
  return names;
}

TEST(GpuBuilder, JoinsAKernelToItsLaunchAndGivesBothTheirArguments) {
  GpuBuilder<RunBuilder> gpu;
  gpu.name_thread(40, 40, "python");
  gpu.add(gpu.call(gpu.host_thread(40, 40), "cuLaunchKernel_ptsz", 0), 100, 5, 9);
  gpu.add(gpu.work(40, {.device = 1, .stream = 7, .correlation = 0},
                   gpu.symbol("scale", Kind::Kernel), LaunchArgs{.grid = {4, 1, 1}}),
          110, 20, 9);
  const warpsight::Run run = finished(gpu);
  const Timeline& timeline = *run.timeline;
  const EventId call = event_named(timeline, "cuLaunchKernel");
  const EventId kernel = event_named(timeline, "scale");
  EXPECT_EQ(timeline.parent(kernel), call);
  EXPECT_EQ(timeline.strings[timeline.symbol(call).category], "cuda_driver");
  EXPECT_EQ(timeline.process(timeline.track(timeline.track_of(call))).name, "python");
  EXPECT_EQ(timeline.args.json(timeline.events.args[call]), R"({"correlation":9})");
  EXPECT_EQ(timeline.args.json(timeline.events.args[kernel]),
            R"({"device":1,"stream":7,"correlation":9,"grid":[4, 1, 1]})");
}

TEST(GpuBuilder, NamesAStreamByAsLittleAsTellsItApart) {
  EXPECT_THAT(streams_of({{1, {0, 1, 7}}, {2, {1, 1, 7}}, {2, {1, 2, 8}}}),
              UnorderedElementsAre("GPU 0, stream 7", "GPU 1, stream 7", "GPU 1, stream 8"));
  EXPECT_THAT(
      streams_of({{1, {0, 1, 7}}, {1, {0, 2, 7}}, {2, {0, 1, 7}}}),
      UnorderedElementsAre("GPU 0, stream 7 (context 1) (pid 1)",
                           "GPU 0, stream 7 (context 2) (pid 1)", "GPU 0, stream 7 (pid 2)"));
  EXPECT_THAT(streams_of({{1, {0, 1}}, {1, {0, 2}}}), ElementsAre("GPU 0, no stream"));
}

TEST(GpuBuilder, ARecordWithNoContextDoesNotSplitItsStream) {
  EXPECT_THAT(streams_of({{1, {0, {}, 7}}, {1, {0, 1, 7}}, {1, {0, {}, 7}}}),
              ElementsAre("GPU 0, stream 7"));
}

TEST(GpuBuilder, AnEventWithoutTimesCountsAsACall) {
  GpuBuilder<RunBuilder> gpu;
  gpu.add(gpu.work(1, {}, gpu.symbol("k", Kind::Kernel)), 10, {});
  const warpsight::Run run = finished(gpu);
  EXPECT_TRUE(run.timeline->has_flag(EventId{0}, kUntimed));
  EXPECT_EQ(run.diagnostics.count(DiagnosticCode::Untimed), 1);
  EXPECT_EQ(duration_between(INT64_MIN, INT64_MAX), -1);
}

TEST(GpuBuilder, ListsEachDeviceOnceAndInOrder) {
  warpsight::Run run;
  EXPECT_TRUE(add_device(run, 1, "T4 at 100%", {.sms = 40}));
  EXPECT_TRUE(add_device(run, 0, ""));
  EXPECT_FALSE(add_device(run, 0, "A100"));
  EXPECT_FALSE(add_device(run, 1, "another"));
  EXPECT_THAT(run.devices,
              ElementsAre(Device{0, "A100"},
                          Device{1, "T4 at 100%", R"({"id":1,"name":"T4 at 100%","numSms":40})"}));
}

template <class Builder>
void add_random_launches(GpuBuilder<Builder>& gpu, std::uint32_t seed) {
  std::mt19937 random(seed);
  const auto below = [&](unsigned limit) { return static_cast<std::int64_t>(random() % limit); };
  for (std::uint32_t id = 1; id <= 50; ++id) {
    const std::int64_t pid = below(2);
    const Nanos start = 100 * Nanos{id};
    gpu.add(gpu.call(gpu.host_thread(pid, below(3)), "cudaLaunchKernel", below(2)), start, 5, id);
    const StreamArgs place{below(2), below(2), below(3) - 1, 0};
    const EventTemplate kernel =
        gpu.work(pid, place, gpu.symbol("k", Kind::Kernel), GraphNodeArgs{below(2), below(99)});
    gpu.add(kernel, start + 10, if_positive(below(9)), id);
  }
}

RC_GTEST_PROP(GpuBuilder, GivesTheSameRunWithEitherBuilder, (std::uint32_t seed)) {
  GpuBuilder<RunBuilder> in_memory;
  add_random_launches(in_memory, seed);
  Scratch scratch(std::filesystem::temp_directory_path());
  GpuBuilder<SpillingBuilder> spilling(scratch);
  add_random_launches(spilling, seed);
  Progress progress;
  RC_ASSERT(dump(load_run(std::move(spilling).finish(progress))) == dump(finished(in_memory)));
}

}  // namespace
}  // namespace warpsight::test

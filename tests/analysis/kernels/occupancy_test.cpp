// Occupancy against the calculator that ships with CUDA, where its header is installed.

#include "analysis/kernels/occupancy.h"

#include <climits>
#include <iostream>
#include <random>
#include <set>

#include <gtest/gtest.h>

#include "analysis/index/arguments.h"
#include "storage/import/formats.h"
#include "tests/support/files.h"
#include "tests/support/traces.h"

#if __has_include(<cuda_occupancy.h>)
#include <cuda_occupancy.h>
#define HAS_CALCULATOR
#endif

namespace warpsight::test {
namespace {

constexpr GpuLimits kA100{8, 0, 108, 32, 1024, 2048, 65536, 65536, 166912, 167936};

LaunchShape shape_with(std::string_view arguments) {
  const RunPtr run = Trace().on(0, 7).slice("kernel", "k", 1, 1, arguments).run();
  return launch_shape(*run->timeline, EventId{0});
}

TEST(Occupancy, NamesWhatLimitsIt) {
  const Occupancy registers = *occupancy_of(kA100, {{432}, {16, 16}, 128, 0});
  EXPECT_EQ(registers.theoretical, 0.25);
  EXPECT_EQ(registers.limited_by(), "registers");
  EXPECT_EQ(registers.waves, 2.0);
  EXPECT_EQ(occupancy_of(kA100, {{1}, {128}, 16, 100'000})->limited_by(), "shared memory");
  EXPECT_EQ(occupancy_of(kA100, {{1}, {32}, 16, 0})->limited_by(), "blocks per SM");
}

TEST(Occupancy, RegistersPerBlockFollowFromTheComputeCapability) {
  const auto registers = [](const std::string& properties) {
    Trace trace;
    trace.with(R"("deviceProperties": [{"id": 0, )" + properties + "}]");
    return gpu_limits(*trace.on(0, 7).slice("kernel", "k", 1, 1).run(), {}).registers_per_block;
  };
  EXPECT_EQ(registers(R"("computeMajor": 9, "regsPerMultiprocessor": 65536)"), 65536);
  EXPECT_EQ(registers(R"("computeMajor": 3, "computeMinor": 7, "regsPerMultiprocessor": 131072)"),
            65536);
  EXPECT_EQ(registers(R"("computeMajor": 6, "computeMinor": 2, "regsPerMultiprocessor": 65536)"),
            32768);
  EXPECT_EQ(registers(R"("computeMajor": 9)"), 0);
}

TEST(Occupancy, AGreenContextHasOnlyItsOwnSms) {
  const LaunchShape launch = shape_with(R"({"grid": [32, 1, 1], "green context SMs": 16})");
  EXPECT_EQ(grid_per_sm({.sms = 128}, launch), 2);
}

TEST(Occupancy, IsUnknownWithAReason) {
  EXPECT_EQ(why_no_occupancy({}, {{1}, {32}, 16, 0}),
            "the source does not record the GPU's limits");
  EXPECT_EQ(why_no_occupancy(kA100, {{1}, {32}}),
            "the source does not record registers and shared memory");
  EXPECT_FALSE(occupancy_of(kA100, shape_with(R"({"block": [0, -1, 1e99]})")));
}

#ifdef HAS_CALCULATOR

// `reserved` is the shared memory that the driver keeps of each block.
void expect_agreement(const GpuLimits& gpu, const LaunchShape& launch, std::int64_t reserved) {
  cudaOccDeviceProp device;
  device.computeMajor = static_cast<int>(gpu.major);
  device.computeMinor = static_cast<int>(gpu.minor);
  device.maxThreadsPerBlock = static_cast<int>(gpu.threads_per_block);
  device.maxThreadsPerMultiprocessor = static_cast<int>(gpu.threads_per_sm);
  device.regsPerBlock = static_cast<int>(gpu.registers_per_block);
  device.regsPerMultiprocessor = static_cast<int>(gpu.registers_per_sm);
  device.warpSize = static_cast<int>(gpu.warp_size);
  device.sharedMemPerBlock = 49152;
  device.sharedMemPerMultiprocessor = static_cast<std::size_t>(gpu.shared_per_sm);
  device.numSms = static_cast<int>(gpu.sms);
  device.sharedMemPerBlockOptin = static_cast<std::size_t>(gpu.shared_per_block);
  device.reservedSharedMemPerBlock = static_cast<std::size_t>(reserved);
  cudaOccFuncAttributes function;
  function.maxThreadsPerBlock = INT_MAX;
  function.numRegs = static_cast<int>(*launch.registers);
  function.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
  function.maxDynamicSharedSizeBytes = device.sharedMemPerBlockOptin;
  function.numBlockBarriers = 1;
  const cudaOccDeviceState state;
  std::int64_t threads = 1;
  for (const std::int64_t size : launch.block) threads *= size;
  SCOPED_TRACE(testing::Message() << "sm " << gpu.major << "." << gpu.minor << ", " << threads
                                  << " threads, " << *launch.registers << " registers, "
                                  << *launch.shared_memory << " bytes");
  cudaOccResult theirs;
  ASSERT_EQ(cudaOccMaxActiveBlocksPerMultiprocessor(
                &theirs, &device, &function, &state, static_cast<int>(threads),
                static_cast<std::size_t>(*launch.shared_memory)),
            CUDA_OCC_SUCCESS);
  const std::optional<Occupancy> ours = occupancy_of(gpu, launch);
  ASSERT_TRUE(ours);
  EXPECT_EQ(ours->blocks_per_sm, theirs.activeBlocksPerMultiprocessor);
  const std::array limits = {theirs.blockLimitWarps, theirs.blockLimitRegs,
                             theirs.blockLimitSharedMem, theirs.blockLimitBlocks};
  for (std::size_t i = 0; i < limits.size(); ++i)
    EXPECT_EQ(ours->blocks_by[i].value_or(INT_MAX), limits[i]) << resource_name(kResources[i]);
}

TEST(Occupancy, AgreesWithCudaOnRandomLaunches) {
  struct Chip {
    std::int64_t major, minor, threads, shared_kib;
  };
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the same cases each time
  const auto below = [&](unsigned limit) { return static_cast<std::int64_t>(random() % limit); };
  for (const Chip chip : {Chip{5, 2, 2048, 96},
                          {6, 0, 2048, 64},
                          {6, 1, 2048, 96},
                          {7, 0, 2048, 96},
                          {7, 5, 1024, 64},
                          {8, 0, 2048, 164},
                          {8, 6, 1536, 100},
                          {8, 7, 1536, 164},
                          {8, 9, 1536, 100},
                          {9, 0, 2048, 228},
                          {10, 0, 2048, 228},
                          {10, 3, 2048, 228},
                          {11, 0, 1536, 228},
                          {12, 0, 1536, 100}}) {
    const std::int64_t reserved = chip.major >= 8 ? 1024 : 0;
    const std::int64_t shared = chip.shared_kib * 1024;
    const GpuLimits gpu{chip.major, chip.minor, 80,
                        32,         1024,       chip.threads,
                        65536,      65536,      chip.major < 7 ? 49152 : shared - reserved,
                        shared};
    for (int i = 0; i < 3000 && !HasFailure(); ++i) {
      expect_agreement(gpu, {{1}, {1 + below(1100)}, below(260), below(240'000) >> below(20)},
                       reserved);
    }
  }
}

TEST(Occupancy, AgreesWithCudaOnTheCorpus) {
  const std::filesystem::path corpus = source_path("../shared/corpus");
  if (!std::filesystem::exists(corpus)) GTEST_SKIP() << "there is no corpus at " << corpus;
  std::size_t launches = 0;
  std::size_t shapes = 0;
  std::set<std::pair<std::int64_t, std::int64_t>> chips;
  Progress progress;
  for (const char* folder : {"kineto", "nsys", "nvprof-db"}) {
    for (const warpsight::Run& run :
         Importer(progress, built_in_formats()).read_path(corpus / folder)) {
      if (!run.timeline) continue;
      SCOPED_TRACE(run.source);
      const Timeline& timeline = *run.timeline;
      for (const Track& track : timeline.tracks) {
        if (track.role != TrackRole::Stream) continue;
        const GpuLimits gpu = gpu_limits(run, timeline.thread(track).process);
        ByArgumentSet<LaunchShape> known(timeline);
        std::set<LaunchShape> seen;
        for (const EventId event : track.events) {
          const LaunchShape& shape =
              known.of(event, [&](EventId first) { return launch_shape(timeline, first); });
          if (!occupancy_of(gpu, shape)) continue;
          ++launches;
          chips.emplace(gpu.major, gpu.minor);
          if (seen.insert(shape).second) expect_agreement(gpu, shape, gpu.major >= 8 ? 1024 : 0);
        }
        shapes += seen.size();
      }
    }
  }
  std::cout << launches << " launches in " << shapes << " shapes on " << chips.size()
            << " compute capabilities\n";
  EXPECT_GT(shapes, 1000);
}

#else

TEST(Occupancy, AgreesWithCuda) {
  GTEST_SKIP() << "cuda_occupancy.h of the CUDA toolkit is not on the include path";
}

#endif

}  // namespace
}  // namespace warpsight::test

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/analysis/path/predictions.h"

namespace warpsight::test {
namespace {

using testing::Contains;
using testing::HasSubstr;

TEST(Path, LeavesOutWhatRunsBesideItAndGivesThatSlack) {
  const CriticalPath path = critical_path(graph_in({gemm_beside_collective().run()}));
  EXPECT_EQ(path.rows[0].name, "gemm");
  EXPECT_EQ(path.rows[0].time, 1'000'000);
  EXPECT_EQ(path_row(path.ops, "aten::mm").on_gpu, 1'000'000);
  const PathRow& collective = path_row(path.rows, "ncclDevKernel_AllReduce");
  EXPECT_EQ(collective.time, 0);
  EXPECT_EQ(collective.total, 700'000);
  EXPECT_EQ(collective.slack, 285'000);
  EXPECT_EQ(path.inferred_edges, 0);
}

TEST(Path, OfAHostThatNeverWaitsHasNoKernel) {
  const CriticalPath path = critical_path(graph_in({launch_bound_loop().run()}));
  EXPECT_LT(path_row(path.rows, "add").time, 5000);  // The very last is part of the measured time.
  EXPECT_EQ(limit_of(path.parts).bound, Bound::Launching);
}

TEST(Path, InfersAWaitBetweenStreamsAndSaysSo) {
  Trace trace;
  for (int step = 0; step < 4; ++step) {
    const std::int64_t at = step * 2000;
    mark_step(trace, step, at, 2000)
        .slice("cuda_runtime", "cudaLaunchKernel", at, 5, with_id(2 * step + 1))
        .slice("cuda_runtime", "cudaLaunchKernel", at + 10, 5, with_id(2 * step + 2))
        .slice("cuda_runtime", "cudaDeviceSynchronize", at + 20, 1500);
    trace.on(0, 7).slice("kernel", "producer", at + 10, 1000, with_id(2 * step + 1));
    trace.on(0, 8).slice("kernel", "consumer", at + 1012, 500, with_id(2 * step + 2));
  }
  const RunPtr run = trace.run();
  const auto graph = graph_in({run});
  const CriticalPath path = critical_path(graph);
  ASSERT_EQ(path.waits.size(), 1);
  EXPECT_EQ(path.waits[0].awaited, "producer");
  EXPECT_TRUE(path.waits[0].is_inferred);
  EXPECT_EQ(wait_after_launch(*graph, 0, event_named(*run->timeline, "consumer")).words,
            "Waited 997.0 µs after its launch, for producer on stream 7 (inferred).");
  const Prediction prediction = predict(graph, faster("producer", 2));
  EXPECT_EQ(prediction.predicted, 1'500'000);
  EXPECT_GE(prediction.range.end, 2'000'000);
}

TEST(Path, CrossesToTheSlowRank) {
  const std::vector<RunPtr> ranks = ranks_computing({1000, 1000, 3000, 1000});
  const CriticalPath path = critical_path(graph_in(ranks));
  EXPECT_EQ(path.rank_of(path.rows[0].run), 2);
  EXPECT_EQ(path.rows[0].time, 3'000'000);
  EXPECT_EQ(path.ranks[0].name, "Rank 2");
  EXPECT_NEAR(predicted_us(ranks, {.no_stragglers = true}), 1600, 1);
  EXPECT_NEAR(predicted_us(ranks, {.overlap = true}), 3100, 1);
  // The transfers still have to be made.
  const Prediction hidden = predict(graph_in(ranks), {.gpu_speed = 100, .overlap = true});
  EXPECT_NEAR(hidden.predicted, 500'000, 1000);
  EXPECT_EQ(hidden.limit.bound, Bound::Communication);
}

TEST(Path, CrossesToTheSlowGpuOfOneFile) {
  for (const bool is_slow_on_host : {false, true}) {
    const std::vector<RunPtr> job = {ranks_in_one_file(is_slow_on_host)};
    const CriticalPath path = critical_path(graph_in(job));
    EXPECT_EQ(path.rows[0].name, "extra");
    EXPECT_EQ(path.ranks[0].name, "GPU 2");
    EXPECT_NEAR(path.parts[index_of(PathPart::GpuCommunication)], 495'000, 1000);
    EXPECT_NEAR(predicted_us(job, faster("extra")), 1600, 10);
    EXPECT_NEAR(predicted_us(job, {.no_stragglers = true}), 1600, 10);
    EXPECT_THAT(graph_limits(*path.graph),
                Contains(HasSubstr("Its 3 GPUs are taken as the ranks")));
  }
  EXPECT_NEAR(predicted_us({ranks_in_one_file(false, true)}, faster("extra")), 1600, 10);
  EXPECT_NEAR(predicted_us({ranks_in_one_file(true, true)}, {.no_stragglers = true}), 1600, 10);
}

TEST(Path, CrossesToTheSlowProcessOfOneFile) {
  for (const int slow : {0, 2}) {
    Trace trace;
    for (std::int64_t step = 0; step < 6; ++step) {
      mark_step(trace, static_cast<int>(step), step * 3200, 3200);
      for (int rank = 0; rank < 4; ++rank) {
        const std::int64_t work = rank == slow ? 3000 : 1000;
        trace.on(100 + rank, 100 + rank)
            .op("solve", step * 3200, work)
            .op("MPI_Allreduce", step * 3200 + work, 3100 - work)
            .op("update", step * 3200 + 3100, 100);
      }
    }
    const std::vector<RunPtr> job = {trace.run()};
    EXPECT_EQ(critical_path(graph_in(job)).ranks[0].name, "Process " + std::to_string(100 + slow));
    // All of the way to a collective is shortened alike, which shows in the first and last step.
    EXPECT_NEAR(predicted_us(job, {.no_stragglers = true}), 1200, 15);
    EXPECT_NEAR(predicted_us(job, faster("solve", 2)), 1700, 1);
    EXPECT_NEAR(predicted_us(job, {.overlap = true}), 3100, 1);
  }
}

TEST(Dependencies, RepairsAndCountsACycleThatClocksMake) {
  // By its record, each sync waits for work that the host launches only after it.
  Trace trace;
  for (int step = 0; step < 4; ++step) {
    const std::int64_t at = step * 1000;
    mark_step(trace, step, at, 1000)
        .slice("cuda_runtime", "cudaEventSynchronize", at + 10, 100, with_id(10 * step + 1))
        .slice("cuda_runtime", "cudaLaunchKernel", at + 200, 5, with_id(10 * step + 2));
    trace.on(0, 7)
        .slice("kernel", "gemm", at + 210, 300, with_id(10 * step + 2))
        .slice("cuda_sync", "Event Sync", at + 10, 100,
               R"({"wait_on_stream": 7, "wait_on_cuda_event_record_corr_id": )" +
                   std::to_string(10 * step + 3) + R"(, "correlation": )" +
                   std::to_string(10 * step + 1) + "}");
  }
  const auto graph = graph_in({trace.run()});
  EXPECT_EQ(graph->broken_cycles, 4);
  EXPECT_THAT(graph_limits(*graph), Contains(HasSubstr("4 cycles")));
  const CriticalPath path = critical_path(graph);
  EXPECT_EQ(std::reduce(path.parts.begin(), path.parts.end()), 1'000'000);
}

TEST(Dependencies, OfAnyTraceHasAPathThatAddsUp) {
  for (std::uint32_t seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    const auto graph = graph_in({random_trace(seed, 40).run()});
    const CriticalPath path = critical_path(graph);
    EXPECT_EQ(std::reduce(path.parts.begin(), path.parts.end()), path.step_time);
    const Prediction prediction = predict(graph, faster(".", 2));
    EXPECT_LE(prediction.predicted, path.step_time);
    const RunPtr step = usual_step_in(*prediction.schedule, 0);
    for (const Track& track : step->timeline->tracks) {
      const Nanos* starts = step->timeline->events.start.begin();
      EXPECT_TRUE(std::is_sorted(starts + track.events.first, starts + track.events.last));
    }
  }
}

}  // namespace
}  // namespace warpsight::test

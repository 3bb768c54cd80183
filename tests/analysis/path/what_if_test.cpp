#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "analysis/compare/wording.h"
#include "analysis/findings/profile_overview.h"
#include "base/error.h"
#include "tests/analysis/path/predictions.h"
#include "tests/support/sampled.h"

namespace warpsight::test {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::ThrowsMessage;

const PathRow& path_row(const std::vector<PathRow>& rows, std::string_view name) {
  const auto found = std::ranges::find(rows, name, &PathRow::name);
  if (found == rows.end()) throw std::runtime_error("no row " + std::string(name));
  return *found;
}

// Steps of 1,000 in which the host launches ten kernels of 20, and never waits.
Trace launch_bound_loop() {
  Trace trace;
  for (int step = 0; step < 6; ++step) {
    mark_step(trace, step, step * 1000, 1000);
    for (int i = 0; i < 10; ++i) {
      const std::int64_t at = step * 1000 + i * 100;
      trace.op("aten::add", at, 95).kernel("add", at + 90, at + 95, 20);
    }
  }
  return trace;
}

// Each step of 600 + the longest of `compute` has a kernel, an all-reduce of 500, and a sync.
std::vector<RunPtr> ranks_computing(const std::vector<std::int64_t>& compute) {
  const std::int64_t longest = std::ranges::max(compute);
  std::vector<RunPtr> ranks;
  for (const std::int64_t own : compute) {
    Trace trace;
    trace.with(R"("distributedInfo": {"world_size": )" + std::to_string(compute.size()) +
               R"(, "rank": )" + std::to_string(ranks.size()) + "}");
    for (int step = 0; step < 6; ++step) {
      const std::int64_t at = step * (longest + 600) + 77'777 * std::ssize(ranks);
      mark_step(trace, step, at, longest + 600)
          .kernel("gemm", at + 5, at + 10, own)
          .kernel("ncclDevKernel_AllReduce", at + 20, at + 10 + own, longest - own + 500)
          .slice("cuda_runtime", "cudaDeviceSynchronize", at + 30, longest + 485);
    }
    ranks.push_back(trace.run());
  }
  return ranks;
}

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

TEST(WhatIf, GainsOnlyUntilSomethingElseIsTheLimit) {
  const RunPtr run = gemm_beside_collective().run();
  const Prediction prediction = predict(graph_in({run}), faster("gemm", 2));
  EXPECT_EQ(prediction.predicted, 815'000);
  EXPECT_EQ(prediction.limit.bound, Bound::Communication);
  EXPECT_EQ(predicted_us({run}, faster("nccl", 2)), 1100);
  EXPECT_EQ(predicted_us({run}, faster("class:communication")), 1100);
  Changes both = faster("gemm", 2);
  both.speed_ups.push_back({"nccl", 2});
  EXPECT_EQ(predicted_us({run}, both), 600);
}

TEST(WhatIf, GraphsHelpALaunchBoundLoopAndAFasterGpuDoesNot) {
  const RunPtr run = launch_bound_loop().run();
  EXPECT_NEAR(predicted_us({run}, {.gpu_speed = 10}), 1000, 5);
  EXPECT_NEAR(predicted_us({run}, {.graphs = true}), 210, 20);
}

TEST(WhatIf, AHostThatAFullQueueHoldsBackFollowsAFasterGpu) {
  Trace trace;
  constexpr int kQueue = 50;
  std::int64_t now = 0;
  for (int step = 0, launch = 0; step < 12; ++step) {
    const std::int64_t start = now;
    for (int i = 0; i < 20; ++i, ++launch) {
      const std::int64_t returned =
          std::max<std::int64_t>(now, (launch - kQueue + 1) * 500 + 10) + 5;
      trace.on(100, 100).slice("cuda_runtime", "cudaLaunchKernel", now, returned - now,
                               with_id(launch + 1));
      trace.on(0, 7).slice("kernel", "gemm", 10 + launch * 500, 500, with_id(launch + 1));
      now = returned + 5;
    }
    mark_step(trace, step, start, now - start);
  }
  const Prediction prediction = predict(graph_in({trace.run()}), {.gpu_speed = 2});
  EXPECT_NEAR(prediction.predicted, 5'000'000, 50'000);
  EXPECT_THAT(prediction.assumptions, Contains(HasSubstr("inferred")));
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

// The same job as one file, in which the slow rank has a kernel or host work of its own. The GPUs'
// clocks are late, so each sync seems to return before its work ends.
RunPtr ranks_in_one_file(bool is_slow_on_host, bool has_one_process = false) {
  Trace trace;
  int id = 0;
  for (int step = 0; step < 6; ++step) {
    const std::int64_t at = step * 3600;
    mark_step(trace, step, at, 3600);
    for (int rank = 0; rank < 3; ++rank) {
      const int process = has_one_process ? 100 : 100 + rank;
      const auto launch = [&](const char* name, std::int64_t call, Interval span) {
        trace.on(process, 100 + rank)
            .slice("cuda_runtime", "cudaLaunchKernel", call, 2, with_id(++id));
        trace.on(rank, 7).slice("kernel", name, span.begin, span.length(), with_id(id));
      };
      const std::int64_t late = rank == 2 ? 2000 : 0;
      const std::int64_t issued = at + (is_slow_on_host ? late : 0);
      if (late > 0 && is_slow_on_host) trace.on(process, 100 + rank).op("extra", at + 1, late);
      if (late > 0 && !is_slow_on_host) launch("extra", at + 2, {at + 10, at + 10 + late});
      launch("gemm", issued + 5, {at + 10 + late, at + 1010 + late});
      launch("ncclDevKernel_AllReduce", issued + 20, {at + 1010 + late, at + 3510});
      trace.on(process, 100 + rank)
          .slice("cuda_runtime", "cudaDeviceSynchronize", issued + 30, at + 3475 - issued);
    }
  }
  return trace.run();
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

TEST(Gains, SayWhoseStepsTheyAreIfProcessesAreNoJob) {
  Trace trace = launch_bound_loop();
  trace.on(200, 200).slice("cuda_runtime", "cudaLaunchKernel", 10, 2, with_id(900));
  trace.on(1, 7).slice("kernel", "gemm", 20, 5000, with_id(900));
  EXPECT_THAT(profile_overview({analyse(trace.run())}).runs[0].limits,
              Contains(HasSubstr("are those of process 100")));
}

TEST(Gains, NameTheSlowGpuOfOneFile) {
  const Overview overview = profile_overview({analyse(ranks_in_one_file(false))}).runs[0];
  EXPECT_EQ(overview.findings[0].title, "GPU 2 keeps the others waiting");
  EXPECT_THAT(overview.headline, HasSubstr("Most of that is waiting for GPU 2."));
  EXPECT_TRUE(overview.changes[0].question.no_stragglers);
  EXPECT_NEAR(overview.changes[0].gain, 2'000'000, 10'000);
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

TEST(WhatIf, EachNameThatAPathShowsMatchesItsOwnRow) {
  Trace trace;
  for (std::int64_t step = 0; step < 6; ++step) {
    const std::int64_t at = step * 1000;
    mark_step(trace, static_cast<int>(step), at, 1000)
        .kernel("void at::native::elementwise_kernel<128, 2, Mul<float>>(int)", at + 5, at + 10,
                600)
        .kernel("void at::native::elementwise_kernel<128, 4, Mul<float>>(int)", at + 20, at + 610,
                300)
        .slice("cuda_runtime", "cudaDeviceSynchronize", at + 30, 885);
  }
  const auto graph = graph_in({trace.run()});
  const CriticalPath path = critical_path(graph);
  for (const PathRow& row : {path.rows[0], path.rows[1]})
    EXPECT_EQ(time_of_targets(*graph, faster(row.short_name)), row.time) << row.short_name;
}

TEST(WhatIf, OneRankAloneSaysWhatItLacks) {
  const RunPtr alone = ranks_computing({1000, 3000})[0];
  EXPECT_THAT(predict(graph_in({alone}), faster("gemm", 2)).assumptions,
              Contains(HasSubstr("other ranks are not open")));
  EXPECT_THAT([&] { predict(graph_in({alone}), {.no_stragglers = true}); },
              ThrowsMessage<Error>(HasSubstr("several ranks")));
}

TEST(WhatIf, ChangesALayerByItsPathOrItsClass) {
  Trace trace;
  for (int step = 0; step < 4; ++step) {
    const std::int64_t at = step * 4000;
    mark_step(trace, step, at, 4000)
        .slice("python_function", "nn.Module: Net_0", at, 400)
        .slice("python_function", "nn.Module: Block_0", at + 10, 100)
        .slice("python_function", "nn.Module: Block_1", at + 200, 100)
        .op("aten::mm", at + 20, 10)
        .kernel("gemm", at + 25, at + 30, 1000)
        .op("aten::mm", at + 210, 10)
        .kernel("gemm", at + 215, at + 1030, 2000)
        .slice("cuda_runtime", "cudaDeviceSynchronize", at + 500, 2535);
  }
  const RunPtr run = trace.run();
  EXPECT_NEAR(predicted_us({run}, faster("layer:Block_1", 2)), 3000, 10);
  EXPECT_NEAR(predicted_us({run}, faster("layer:Block", 2)), 2500, 10);
  const PathRow blocks = critical_path(graph_in({run})).layers.at(0);
  EXPECT_EQ(blocks.target, "layer:Block_*");
  EXPECT_NEAR(predicted_us({run}, faster(blocks.target, 2)), 2500, 10);
}

TEST(WhatIf, AFasterLoopOnlyWaitsLongerForTheLoadersWorkers) {
  const auto loop = [](const char* iterator) {
    return sampled_loop({{.length = 30'000,
                          .stack = "dataloader.py(1): __next__",
                          .range = std::string("enumerate(DataLoader)#") + iterator + ".__next__"}})
        .trace.run();
  };
  EXPECT_NEAR(predicted_us({loop("_SingleProcessDataLoaderIter")}, faster("aten::", 2)), 35'000, 1);
  const RunPtr workers = loop("_MultiProcessingDataLoaderIter");
  EXPECT_NEAR(predicted_us({workers}, faster("aten::", 2)), 40'000, 500);
  EXPECT_NEAR(predicted_us({workers}, faster("DataLoader", 2)), 20'000, 1000);
  EXPECT_NEAR(predicted_us({workers}, faster("DataLoader")), 10'000, 1);
}

// Steps of 40,000 and a call of the loader. A worker makes a batch in 30,000, and then rests.
RunPtr loop_with_a_worker(std::int64_t call) {
  SampledProgram program =
      sampled_loop({{.length = 100, .stack = "train.py(40): begin"},
                    {.length = 29'900, .stack = "train.py(43): log_metrics"},
                    {.length = call,
                     .stack = "dataloader.py(1): __next__;train.py(12): next_batch",
                     .range = "enumerate(DataLoader)#_MultiProcessingDataLoaderIter.__next__"}});
  const std::int64_t step = 40'000 + call;
  for (std::int64_t at = 0; at < 12 * step; at += step) {
    program.python.push_back({at, 30'000,
                              "data.py(5): read_file;torch/utils/data/_utils/fetch.py(56): fetch",
                              true, 101, 101});
    program.python.push_back({at + 30'000, step - 30'000, "queues.py(113): get", true, 101, 101});
  }
  return program.sampled();
}

TEST(WhatIf, CodeThatRunsJustBeforeTheLoaderLeavesItsWorkers) {
  EXPECT_NEAR(predicted_us({loop_with_a_worker(100)}, faster("log_metrics")), 30'000, 1000);
  // The function that calls the loader takes them with it.
  EXPECT_NEAR(predicted_us({loop_with_a_worker(2000)}, faster("log_metrics|next_batch")), 10'100,
              1000);
}

TEST(WhatIf, WorkersThatRestAreOffThePathThoughTakingABatchIsSlow) {
  SampledProgram program =
      sampled_loop({kLogging,
                    {.length = 4000,
                     .stack = "dataloader.py(1): __next__",
                     .range = "enumerate(DataLoader)#_MultiProcessingDataLoaderIter.__next__",
                     .every = 1}});
  program.trace.slice("user_annotation",
                      "enumerate(DataLoader)#_MultiProcessingDataLoaderIter.__next__", 528'000,
                      100);
  for (std::int64_t at = 0; at < 528'000; at += 44'000) {
    program.python.push_back(
        {at, 33'000, "torch/utils/data/_utils/fetch.py(56): fetch", true, 101, 101});
    program.python.push_back({at + 33'000, 11'000, "queues.py(113): get", true, 101, 101});
  }
  const CriticalPath path = critical_path(graph_in({program.sampled()}));
  EXPECT_NEAR(static_cast<double>(path.parts[index_of(PathPart::DataLoading)]), 4e6, 1e5);
}

TEST(WhatIf, StepsThatWaitForABurstOfBatchesPromiseNoGainByThemselves) {
  const std::string range = "enumerate(DataLoader)#_MultiProcessingDataLoaderIter.__next__";
  const SampledProgram program = sampled_loop(
      {{.length = 90'000, .stack = "dataloader.py(1): __next__", .range = range, .every = 3}});
  const ProfileOverview profile = profile_overview({analyse(program.trace.run())});
  const std::vector<Finding>& findings = profile.runs[0].findings;
  const auto slow = std::ranges::find(findings, FindingCode::SlowSteps, &Finding::code);
  ASSERT_NE(slow, findings.end());
  EXPECT_EQ(slow->gain, std::nullopt);
  EXPECT_EQ(findings[0].code, FindingCode::DataLoading);
  EXPECT_GT(findings[0].gain, 20'000'000);
}

TEST(WhatIf, FollowsAWaitAtAQueueToTheThreadThatFillsIt) {
  const Fault waiting{
      .length = 30'000, .stack = "threading.py(320): wait;queue.py(171): get", .is_waiting = true};
  SampledProgram producer = sampled_loop({waiting});
  SampledProgram pool = producer;
  for (std::int64_t at = 0; at < 480'000; at += 40'000) {
    producer.python.push_back({at, 40'000, "feed.py(9): fetch", false, 100, 101});
    pool.python.push_back({at + 2000, 28'000, "feed.py(9): fetch", false, 100, 101});
    pool.python.push_back({at + 30'000, 12'000, "threading.py(320): wait", true, 100, 101});
  }
  for (const RunPtr& run : {producer.sampled(), producer.sliced()}) {
    EXPECT_NEAR(predicted_us({run}, faster("aten::", 2)), 40'000, 100);
    EXPECT_NEAR(predicted_us({run}, faster("fetch", 2)), 20'000, 1000);
    EXPECT_EQ(critical_path(graph_in({run})).rows[0].name, "fetch (feed.py)");
  }
  // A worker that rests until it is asked does not set the pace.
  for (const RunPtr& run : {pool.sampled(), pool.sliced()}) {
    EXPECT_NEAR(predicted_us({run}, faster("aten::", 2)), 35'000, 100);
    EXPECT_NEAR(predicted_us({run}, faster("fetch", 2)), 26'000, 100);
  }
}

TEST(WhatIf, WorkThatTheTraceLacksStaysOutOfTheStep) {
  Trace trace;
  mark_step(trace, 1, 0, 100).kernel("first", 10, 9000, 1000).kernel("second", 30, 10'000, 1000);
  EXPECT_EQ(predicted_us({trace.run()}, {.graphs = true}), 2000);
  EXPECT_EQ(predicted_us({trace.run()}, faster("first")), 1000);
}

TEST(WhatIf, RefusesWhatTheTraceCannotAnswer) {
  const auto refuses = [](const RunPtr& run, const Changes& changes, const char* reason) {
    EXPECT_THAT([&] { predicted_us({run}, changes); }, ThrowsMessage<Error>(HasSubstr(reason)));
  };
  const RunPtr on_gpu = gemm_beside_collective().run();
  refuses(on_gpu, faster("conv"), "matches no kernel");
  refuses(on_gpu, faster("ProfilerStep"), "matches no kernel");
  refuses(on_gpu, faster("layer:blocks.2"), "names no layer");
  refuses(on_gpu, faster("class:Attention"), "names no class");
  refuses(on_gpu, {.roofline = true}, "no op has a floor");
  refuses(launch_bound_loop().run(), {.overlap = true}, "has none");
  refuses(sampled_loop({}).sampled(), {.gpu_speed = 2}, "no GPU work");
  Trace lost = launch_bound_loop();
  std::erase_if(lost.events, [](const std::string& event) {
    return event.find(R"("kernel")") != std::string::npos;
  });
  refuses(lost.run(), {.graphs = true}, "lacks over a tenth");

  Trace no_launches;
  for (int i = 0; i < 10; ++i) no_launches.on(0, 7).slice("kernel", "gemm", i * 100, 90);
  refuses(no_launches.run(), {.graphs = true}, "no launch calls");
  const Prediction unsure = predict(graph_in({no_launches.run()}), {.gpu_speed = 2});
  EXPECT_EQ(unsure.predicted, 540'000);
  EXPECT_GE(unsure.range.end, unsure.step_time);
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

TEST(PredictedStep, MovesEachEventToWhenItWouldHappen) {
  const Prediction prediction =
      predict(graph_in({gemm_beside_collective().run()}), faster("gemm", 2));
  const RunPtr step = usual_step_in(*prediction.schedule, 0);
  const Timeline& timeline = *step->timeline;
  EXPECT_EQ(usual_step_in(Schedule(*prediction.graph), 0)->timeline->wall, 1'100'000);
  EXPECT_EQ(timeline.wall, 815'000);
  EXPECT_EQ(timeline.interval(event_named(timeline, "gemm")), (Interval{20'000, 520'000}));
  EXPECT_EQ(timeline.end(event_named(timeline, "cudaDeviceSynchronize")), 740'000);
}

TEST(Gains, RankFindingsAndLeadTheOverview) {
  const Overview overview = profile_overview({analyse(launch_bound_loop().run())}).runs[0];
  ASSERT_EQ(overview.changes.size(), 1);  // Faster kernels would gain nothing.
  EXPECT_TRUE(overview.changes[0].question.graphs);
  EXPECT_EQ(overview.findings[0].whole_gain, overview.changes[0].gain);
  EXPECT_EQ(overview.changes[0].gain, predict(overview.graph, overview.changes[0].question).gain());

  // The gemm has most at stake, but half of its time would only uncover the collective.
  const Overview hidden = profile_overview({analyse(gemm_beside_collective(980).run())}).runs[0];
  for (const Finding& finding : hidden.findings) {
    if (finding.code == FindingCode::DominantOp) EXPECT_EQ(finding.gain, 10'000);
  }
  EXPECT_TRUE(std::ranges::is_sorted(hidden.findings, std::greater(), &Finding::gain));

  std::vector<AnalysedRunPtr> ranks;
  for (const RunPtr& rank : ranks_computing({1000, 1000, 3000})) ranks.push_back(analyse(rank));
  const Suggestion first = profile_overview(ranks).runs[0].changes.at(0);
  EXPECT_TRUE(first.question.no_stragglers);
  EXPECT_NEAR(first.gain, 2'000'000, 1000);
}

TEST(PathInDiff, KeepsARangeWithPythonInsideOnThePath) {
  const auto with_range = [](std::int64_t length) {
    return analyse(
        sampled_loop({{.length = length, .stack = "train.py(43): log_metrics", .range = "logging"}},
                     true)
            .sliced());
  };
  const Comparison comparison = compare({{with_range(30'000)}, {with_range(5000)}});
  EXPECT_EQ(std::ranges::find(comparison.host, "logging", &RowChange::name)->is_on_path(), true);
}

TEST(PathInDiff, SharesAKernelsTimeAmongItsRows) {
  const auto run = [](std::int64_t length) {
    Trace trace;
    for (int step = 0; step < 5; ++step) {
      const std::int64_t at = step * (4 * length + 30);
      mark_step(trace, step, at, 4 * length + 30)
          .slice("cuda_runtime", "cudaDeviceSynchronize", at + 15, 4 * length + 10)
          .op("aten::mul", at + 1, 5)
          .op("aten::add", at + 7, 5)
          .kernel("common", at + 2, at + 20, length)
          .kernel("common", at + 8, at + 20 + length, 3 * length);
    }
    return analyse(trace.run());
  };
  const Comparison comparison = compare({{run(1000)}, {run(500)}});
  const Nanos whole = comparison.kernels.at(0).on_path[kBefore].value_or(0);
  EXPECT_NEAR(static_cast<double>(whole), 4e6, 1e4);
  EXPECT_EQ(comparison.ops.at(0).children.at(0).on_path[kBefore], whole / 4 * 3);
  EXPECT_EQ(comparison.ops.at(1).children.at(0).on_path[kBefore], whole / 4);
}

TEST(PathInDiff, SaysSoIfOnlyTheHostHasLargeChanges) {
  const auto run = [](std::int64_t length) {
    Trace trace;
    for (int step = 0; step < 5; ++step) {
      const std::int64_t at = step * (length + 30);
      mark_step(trace, step, at, length + 30)
          .op("aten::mul", at + 1, length)
          .kernel("mul", at + 2, at + 20, length / 200);
    }
    return analyse(trace.run());
  };
  EXPECT_EQ(path_sentence(compare({{run(1000)}, {run(2000)}})),
            "All large changes are on the host, and on the critical path.");
}

TEST(PathInDiff, WeighsAPathAgainstOneRanksChange) {
  RowChange row{.time = {9000, 1000}, .on_path = {500, 0}};
  EXPECT_EQ(row.is_on_path(), false);
  row.ranks = 4;
  EXPECT_EQ(row.is_on_path(), true);
}

TEST(PathInDiff, SaysWhichChangeCouldNotHaveMattered) {
  const Comparison comparison = compare(
      {{analyse(gemm_beside_collective(700).run())}, {analyse(gemm_beside_collective(300).run())}});
  EXPECT_EQ(comparison.kernels.at(0).is_on_path(), false);
  EXPECT_EQ(comparison.kernels.at(1).is_on_path(), true);
  EXPECT_THAT(path_sentence(comparison), HasSubstr("of no effect: ncclDevKernel_AllReduce"));
}

}  // namespace
}  // namespace warpsight::test

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "analysis/findings/profile_overview.h"
#include "base/error.h"
#include "tests/analysis/path/predictions.h"
#include "tests/support/sampled.h"

namespace warpsight::test {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::ThrowsMessage;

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

}  // namespace
}  // namespace warpsight::test

#include "analysis/layers/layers.h"

#include <algorithm>
#include <random>

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "analysis/compare/comparison.h"
#include "analysis/compare/wording.h"
#include "analysis/findings/overview.h"
#include "analysis/index/module_spans.h"
#include "analysis/layers/repeats.h"
#include "analysis/roofline/roofline.h"
#include "tests/support/models.h"

namespace warpsight::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

Layers layers_in(const Trace& trace) {
  const AnalysedRunPtr analysed = analyse(trace.run());
  return layers_of(analysed->run, analysed->steps, roofline_of(*analysed->run));
}

const Layer& layer_with_path(const LayerTree& tree, std::string_view path) {
  const auto found = std::ranges::find_if(tree.all(), [&](const Layer& layer) {
    return layer.type == Layer::kModule && layer.path == path;
  });
  if (found == tree.all().end()) throw std::runtime_error("no layer " + std::string(path));
  return *found;
}

std::vector<std::string> layer_names(const LayerTree& tree) {
  std::vector<std::string> names;
  for (const Layer& layer : tree.all()) {
    if (layer.type != Layer::kOp && layer.type != Layer::kWhole) names.push_back(layer.name);
  }
  return names;
}

ModelSpec with_slow_block(bool has_slices) {
  return {.has_slices = has_slices,
          .product = [](int, int block) { return block == 2 ? 900 : 100; }};
}

TEST(Layers, SlicesAndStacksGiveTheSameTimes) {
  for (const auto& [has_slices, path] :
       {std::pair(true, "Block_1"), std::pair(false, "blocks.1")}) {
    const Layers layers = layers_in(model_trace({.has_slices = has_slices}));
    const Layer& block = layer_with_path(layers.modules, path);
    EXPECT_EQ(block.class_name, "Block");
    EXPECT_EQ(block.calls, 3);
    EXPECT_EQ(block.total.gpu, 3 * 150'000);
    EXPECT_EQ(block.own.gpu, 3 * 10'000);
    EXPECT_EQ(block.total.backward_gpu, 3 * 200'000);
    EXPECT_EQ(block.total.backward_cpu, 3 * 10'000);
    // A slice has the whole call, and stacks the time from its first op to its last.
    EXPECT_EQ(block.total.cpu, has_slices ? 3 * 62'000 : 3 * 50'000);
    EXPECT_EQ(layer_with_path(layers.modules, "").calls, 3);
  }
}

TEST(Layers, RepeatsAreFoldedAndTheOddOneIsMarked) {
  const Layers sliced = layers_in(model_trace(with_slow_block(true)));
  EXPECT_THAT(layer_names(sliced.folded),
              ElementsAre("Net", "(outside any module)", "4 × Block", "Linear #1", "Linear #2"));
  EXPECT_EQ(layer_with_path(sliced.folded, "Block_*").oddness, "Block_2 takes 7.9× the others");
  EXPECT_EQ(layer_with_path(sliced.folded, "Block_*.Linear#1").oddness, "");
  EXPECT_THAT(sliced.conclusions[0], HasSubstr("is Linear #2 in Block (× 4): 10.80 ms"));

  const Layers named = layers_in(model_trace(with_slow_block(false)));
  EXPECT_EQ(layer_with_path(named.folded, "blocks.*.down").oddness,
            "blocks.2.down takes 9× the others");
  EXPECT_EQ(layer_with_path(named.modules, "blocks.2.down").oddness, "9× the others");
  EXPECT_EQ(layer_with_path(layers_in(model_trace()).folded, "Block_*").oddness, "");
}

TEST(Layers, BlocksThatAllDifferHaveNoOddOne) {
  const Layers layers =
      layers_in(model_trace({.product = [](int, int block) { return 100 << block; }}));
  EXPECT_EQ(layer_with_path(layers.folded, "Block_*").oddness, "");
}

TEST(Layers, ABlockFarAboveUnevenOthersIsOdd) {
  const Layers layers = layers_in(
      model_trace({.product = [](int, int block) { return block == 3 ? 2000 : 100 << block; }}));
  EXPECT_THAT(layer_with_path(layers.folded, "Block_*").oddness, HasSubstr("Block_3 takes"));
}

TEST(Layers, AnOpAroundAModuleDoesNotLengthenItsCaller) {
  Trace trace;
  trace.slice("python_function", "nn.Module: Net_0", 0, 100)
      .op("CheckpointFunction", 5, 90)
      .slice("python_function", "nn.Module: Block_0", 10, 80)
      .op("aten::mm", 20, 10);
  EXPECT_EQ(layer_with_path(layers_in(trace).modules, "").total.cpu, 100'000);
}

TEST(Layers, ConclusionsLeaveOutTheWarmUp) {
  ModelSpec spec{.steps = 6, .product = [](int step, int block) {
                   return step == 0 && block == 2 ? 3000 : 10;
                 }};
  const AnalysedRunPtr analysed = analyse(model_trace(spec).run());
  Steps steps = analysed->steps;
  steps.all[0].state = StepState::WarmUp;
  steps.sum_up();
  const Layers layers = layers_of(analysed->run, steps, {});
  EXPECT_THAT(layers.conclusions[0],
              HasSubstr("In the 5 steady steps, the layer with most GPU time is Linear #1"));
  EXPECT_EQ(layer_with_path(layers.modules, "Block_2").calls, 6);
  EXPECT_EQ(layer_with_path(layers_of(analysed->run, steps, {}, without_warm_up(steps)).modules,
                            "Block_2")
                .calls,
            5);
}

TEST(Layers, AModelThatIsCalledInALoopWithNothingBetweenHasEachCall) {
  Trace trace;
  for (std::int64_t i = 0; i < 6; ++i) {
    trace.slice(
        "cpu_op", "aten::mm", 100 * i, 10,
        fmt::format(R"({{"Call stack": "nn.Module: Linear at fc{};nn.Module: Net"}})", i % 2));
  }
  const Layers layers = layers_in(trace);
  EXPECT_EQ(layers.measure, Measure::Host);
  EXPECT_EQ(layer_with_path(layers.modules, "").calls, 3);
  EXPECT_EQ(layer_with_path(layers.modules, "").total.cpu, 3 * 110'000);
}

TEST(Layers, AClassInsideItselfCountsOnceAndARecomputationIsNoCall) {
  Trace trace;
  trace.slice("python_function", "nn.Module: Sequential_0", 0, 100)
      .slice("python_function", "nn.Module: Sequential_1", 10, 50)
      .slice("cpu_op", "aten::mm", 20, 10, R"({"Sequence number": 1})")
      .kernel("gemm", 22, 30, 7)
      .slice("cpu_op", "autograd::engine::evaluate_function: MmBackward0", 200, 100,
             R"({"Sequence number": 1})")
      .slice("python_function", "nn.Module: Sequential_1", 210, 50)
      .op("aten::mm", 220, 10)
      .kernel("gemm", 222, 230, 7);
  const Layers layers = layers_in(trace);
  const Layer& sequential = layers.classes[1];
  EXPECT_EQ(sequential.calls, 2);
  EXPECT_EQ(sequential.total.gpu, 7000);
  EXPECT_EQ(sequential.total.cpu, 100'000);
  EXPECT_EQ(sequential.total.backward_gpu, 7000);
  EXPECT_EQ(sequential.total.backward_cpu, 100'000);
}

// Two products on an H100, of which the first has shapes only if `is_known`.
Trace two_products(bool is_known, std::int64_t small_time) {
  const auto shapes = [](int rows) {
    return fmt::format(
        R"({{"Input Dims": [[{}, 8192], [8192, 8192]], "Input type": ["c10::BFloat16", "c10::BFloat16"]}})",
        rows);
  };
  Trace trace;
  trace.with(R"("deviceProperties": [{"id": 0, "name": "NVIDIA H100 80GB HBM3"}])")
      .slice("python_function", "nn.Module: Large_0", 0, 100)
      .slice("cpu_op", "aten::mm", 10, 10, is_known ? shapes(8192) : "{}")
      .kernel("gemm", 12, 30, 1200)
      .slice("python_function", "nn.Module: Small_0", 200, 100)
      .slice("cpu_op", "aten::mm", 210, 10, shapes(8))
      .kernel("gemv", 212, 1230, small_time);
  return trace;
}

TEST(Layers, TheLayerWithMostToGainComesFirstOnlyIfNoOtherCouldHideMore) {
  EXPECT_THAT(
      layers_in(two_products(true, 500)).conclusions[0],
      testing::AllOf(HasSubstr("Most is to be gained in Small"), HasSubstr("that memory sets")));
  EXPECT_THAT(layers_in(two_products(false, 500)).conclusions,
              testing::Each(testing::Not(HasSubstr("to be gained"))));
}

TEST(Layers, TimeAboveTheLimitIsFlagged) {
  EXPECT_THAT(layers_in(two_products(true, 500)).notes,
              testing::Each(testing::Not(HasSubstr("faster than"))));
  const RunPtr run = layers_in(two_products(true, 500)).run;
  EXPECT_THAT(layers_of(run, {}, roofline_of(*run, "V100 PCIe")).notes,
              Contains(HasSubstr("is faster than NVIDIA V100 PCIe allows")));
}

TEST(Layers, AnIdleGpuIsSaidToGainLittle) {
  const auto said = [](const Trace& trace) { return layers_in(trace).conclusions; };
  EXPECT_THAT(said(two_products(true, 500)), testing::Each(testing::Not(HasSubstr("idle"))));
  EXPECT_THAT(said(two_products(true, 500).kernel("late", 400, 9000, 10)),
              Contains(HasSubstr("idle for at least 81.0 %")));
}

TEST(Layers, ALayerHasTheFloorOfItsOps) {
  Trace trace;
  trace.with(R"("deviceProperties": [{"id": 0, "name": "NVIDIA H100 80GB HBM3"}])")
      .slice("python_function", "nn.Module: Linear_0", 0, 100)
      .slice(
          "cpu_op", "aten::mm", 10, 10,
          R"({"Input Dims": [[8192, 8192], [8192, 8192]], "Input type": ["c10::BFloat16", "c10::BFloat16"]})")
      .kernel("gemm", 12, 30, 4000);
  const Layers layers = layers_in(trace);
  const Nanos floor = roofline_of(*layers.run).total.floor;
  ASSERT_GT(floor, 0);
  EXPECT_EQ(layer_with_path(layers.folded, "").total.headroom(), 4'000'000 - floor);
  EXPECT_THAT(layers.conclusions[0], HasSubstr("of the limit that arithmetic sets"));
  EXPECT_THAT(layers_in(model_trace()).notes, Contains(HasSubstr("record_shapes=True")));
}

TEST(Layers, WithNoModulesTheBlocksThatRepeatAreShown) {
  Trace trace;
  std::int64_t at = 0;
  const auto run = [&](const char* kernel, std::int64_t time) {
    trace.kernel(kernel, at, at + 2, time);
    at += time + 5;
  };
  for (int step = 0; step < 4; ++step) {
    run("embed", 5);
    for (int block = 0; block < 8; ++block) {
      for (const char* kernel : {"norm", "gemm", "attention", "gemm"})
        run(kernel, block == 5 ? 30 : 10);
    }
    run("head", 20);
  }
  const Layers layers = layers_in(trace);
  EXPECT_THAT(layer_names(layers.folded), ElementsAre("8 × block A of 4 launches", "(the rest)"));
  EXPECT_EQ(layers.folded[1].calls, 32);
  EXPECT_EQ(layers.folded[1].oddness, "A.5 takes 3× the others");
  EXPECT_THAT(layers.notes[0], HasSubstr("with_stack=True"));
}

RC_GTEST_PROP(Layers, BlocksRepeatAndNeverOverlap, (std::uint32_t seed)) {
  std::mt19937 random(seed);
  std::vector<std::uint32_t> names;
  while (names.size() < 300) {
    std::vector<std::uint32_t> block(1 + random() % 9);
    for (std::uint32_t& name : block) name = static_cast<std::uint32_t>(random() % 4);
    for (auto count = random() % 9; count > 0; --count)
      names.insert(names.end(), block.begin(), block.end());
  }
  std::vector<int> uses(names.size());
  for (const RepeatedBlock& block : find_repeats(names, std::vector<Nanos>(names.size(), 1))) {
    for (const auto& [first, count] : block.series) {
      RC_ASSERT(first + count * block.length <= names.size());
      for (std::size_t i = 0; i < count * block.length; ++i) {
        RC_ASSERT(++uses[first + i] == 1);
        RC_ASSERT(names[first + i] == names[first + i % block.length]);
      }
    }
  }
}

// Random ops, with modules, lines and backward nodes of every source thrown over them.
Trace trace_with_random_modules(std::uint32_t seed) {
  Trace trace = random_trace(seed, 40);
  const Nanos wall = trace.run()->timeline->wall / 1000 + 1;
  std::mt19937 random(seed);
  const auto below = [&](std::int64_t most) {
    return static_cast<std::int64_t>(random() % static_cast<std::uint64_t>(most));
  };
  const std::int64_t sources = below(16);
  for (int i = 0; i < 30; ++i) {
    const std::int64_t start = below(wall);
    const std::int64_t length = 3 + below(wall / 4 + 1);
    const std::string number = fmt::format(R"({{"Sequence number": {}}})", below(3));
    trace.on(100, 100 + below(2));
    const std::int64_t source = below(4);
    if ((sources >> source & 1) == 0) continue;
    if (source == 0)
      trace.slice("python_function",
                  below(3) > 0 ? fmt::format("nn.Module: M_{}", below(6)) : "a.py(1): f", start,
                  length);
    if (source == 1)
      trace.slice("user_annotation", fmt::format("layers.{}.mlp", below(3)), start, length);
    if (source == 2)
      trace.slice("cpu_op", below(2) == 0 ? "aten::mm" : "MmBackward0", start, length, number);
    if (source == 3) {
      trace.slice(
          "cpu_op", "aten::add", start, length,
          fmt::format(R"({{"Call stack": "nn.Module: B at b.{}.c;a.py(2): g;nn.Module: N"}})",
                      below(3)));
    }
    trace.kernel("k", start + 1, wall + 10 * i, 1 + below(9));
  }
  return trace;
}

RC_GTEST_PROP(Layers, TheLayersAndTheRestAddUpToGpuTime, (std::uint32_t seed)) {
  const Layers layers = layers_in(trace_with_random_modules(seed));
  const Nanos gpu_time = op_table(*layers.run).gpu_time.value_or(0);
  for (const LayerTree* tree :
       {&layers.modules, &layers.folded, &layers.classes, &layers.line_tree, &layers.lines}) {
    RC_ASSERT(tree->weight(LayerTree::kRoot, Measure::Gpu) == gpu_time);
    Nanos own = 0;
    Nanos of_ops = 0;
    for (const Layer& layer : tree->all()) {
      (layer.type == Layer::kOp ? of_ops : own) += layer.own.of(Measure::Gpu);
      RC_ASSERT(layer.own.cpu >= 0);
      if (tree->is_flat()) continue;
      Nanos inside = layer.own.of(Measure::Gpu);
      for (const LayerTree::Index child : layer.children)
        inside += (*tree)[child].type == Layer::kOp ? 0 : (*tree)[child].total.of(Measure::Gpu);
      RC_ASSERT(inside == layer.total.of(Measure::Gpu));
    }
    RC_ASSERT(own == gpu_time);
    RC_ASSERT(of_ops == gpu_time);
  }
}

TEST(Layers, AStreamShowsItsModulesWithoutThoseAroundEverything) {
  const RunPtr run = model_trace({.steps = 1}).run();
  const ModuleSpans spans = project_modules(*run->timeline);
  std::vector<std::string> shown;
  for (std::size_t i = 0; i < spans.module.size(); ++i) {
    if (spans.modules.path(spans.module[i]).starts_with("Block_3"))
      shown.push_back(fmt::format("{}{} {}", spans.modules.attribute(spans.module[i]),
                                  spans.is_backward[i] ? " backward" : "",
                                  spans.spans.duration(id_at<EventId>(i)) / 1000));
    EXPECT_NE(spans.modules.name(spans.module[i]).class_name, "Net");
  }
  EXPECT_THAT(shown, ElementsAre("Block_3 150", "Linear_6 40", "Linear_7 100",
                                 "Block_3 backward 200", "Linear_7 backward 200"));
  EXPECT_TRUE(project_modules(*random_trace(1, 20).run()->timeline).streams.empty());
}

Comparison comparison_of_models(const Trace& before, const Trace& after) {
  return compare({{analyse(before.run())}, {analyse(after.run())}});
}

TEST(LayerChanges, OneBlockThatChangedIsNamed) {
  const Comparison comparison =
      comparison_of_models(model_trace({.has_slices = false}), model_trace(with_slow_block(false)));
  const RowChange& first = comparison.layers.at(0);
  EXPECT_EQ(first.layer_path, "blocks.2.down");
  EXPECT_EQ(first.layer_class, "Linear");
  EXPECT_EQ(*first.members[kAfter].at(0).name, first.name);
  EXPECT_EQ(first.per_step.delta(), 2'400'000);
  EXPECT_THAT(remarks_sentence(comparison),
              HasSubstr("blocks.2.down (Linear) is the layer that changed most"));
  Nanos sum = 0;
  for (const RowChange& row : comparison.layers) sum += row.time.delta().value_or(0);
  EXPECT_EQ(sum, comparison.metric(MetricKey::GpuTime).delta());
}

TEST(LayerChanges, AChangeInEveryBlockIsOneRowAndLostModulesAreNoGain) {
  const Comparison all =
      comparison_of_models(model_trace(), model_trace({.product = [](int, int) { return 50; }}));
  EXPECT_EQ(all.layers.at(0).short_name, "Block_*.Linear#2 × 4");
  EXPECT_EQ(all.changed_layer.value_or(RowChange()).per_step.delta(), -600'000);

  Trace compiled;
  compiled.slice("python_function", "nn.Module: Loss_0", 0, 10)
      .kernel("loss", 2, 5, 1)
      .kernel("fused", 20, 30, 900);
  EXPECT_TRUE(comparison_of_models(model_trace(), compiled).layers.empty());
}

TEST(LayerFindings, ADominantOpIsInTheLayerThatHoldsMostOfIt) {
  const auto layer_of = [](const std::function<std::int64_t(int, int)>& product) {
    const Overview overview =
        overview_of(analyse(model_trace({.has_slices = false, .product = product}).run()), "");
    const auto found =
        std::ranges::find(overview.findings, FindingCode::DominantOp, &Finding::code);
    return found == overview.findings.end() ? "none" : place_of(*found);
  };
  EXPECT_EQ(layer_of([](int, int block) { return block == 2 ? 4500 : 100; }),
            "forward (net.py:3), in layer blocks.2.down");
  EXPECT_EQ(layer_of([](int, int block) { return 1300 + block; }),
            "forward (net.py:3), in layer blocks.*.down");
}

}  // namespace
}  // namespace warpsight::test

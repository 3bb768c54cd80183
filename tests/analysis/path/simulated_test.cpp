// Paths and predictions against the simulator, which knows nothing of graphs.

#include <random>

#include <gtest/gtest.h>

#include "tests/analysis/path/predictions.h"
#include "tests/support/simulator.h"

namespace warpsight::test {
namespace {

constexpr std::uint32_t kSimulatedPrograms = 120;

Nanos sum_of_rows(const std::vector<PathRow>& rows) {
  Nanos sum = 0;
  for (const PathRow& row : rows) sum += row.time;
  return sum;
}

// Null for the few recordings that are cut so that they have no steady step, or lack too much.
std::shared_ptr<const DependencyGraph> simulated_graph(const Program& program) {
  const AnalysedRunPtr run = analyse(record(program).run());
  if (run->steps.steady_count == 0 || !why_no_graph(*run, run->steps).empty()) return nullptr;
  return std::make_shared<const DependencyGraph>(graph_of({run}, ""));
}

TEST(SimulatedPath, AddsUpToTheStepTimeAndReplaysExactly) {
  std::uint32_t checked = 0;
  for (std::uint32_t seed = 0; seed < kSimulatedPrograms; ++seed) {
    SCOPED_TRACE(seed);
    const auto graph = simulated_graph(seed % 2 == 0 ? test::random_program(seed)
                                                     : random_dependent_program(seed));
    if (!graph) continue;
    ++checked;
    const CriticalPath path = critical_path(graph);
    EXPECT_EQ(path.step_time, graph->measured().steps.mean);
    EXPECT_EQ(std::reduce(path.parts.begin(), path.parts.end()), path.step_time);
    EXPECT_EQ(sum_of_rows(path.rows), path.step_time);
    EXPECT_EQ(sum_of_rows(path.ops), path.step_time);
    EXPECT_EQ(graph->backward_edges + graph->broken_cycles, 0);
    const Edit nothing(*graph);
    const Schedule replayed(*graph, nothing);
    for (const NodeId node : graph->all_nodes())
      ASSERT_EQ(replayed.time(node), graph->nodes[node].time);
    EXPECT_EQ(replayed.total(), graph->measured().focus.total);
  }
  EXPECT_GT(checked, kSimulatedPrograms * 9 / 10);
}

TEST(SimulatedWhatIf, EqualsARerunWithTheChange) {
  for (std::uint32_t seed = 0; seed < kSimulatedPrograms; ++seed) {
    const Program program = random_dependent_program(seed);
    const auto graph = simulated_graph(program);
    if (!graph) continue;
    const auto kernel = std::ranges::find_if(program.step, [](const Action& action) {
      return action.type == Action::Kernel || action.type == Action::Graph;
    });
    Program one_kernel = program;
    one_kernel.step[static_cast<std::size_t>(kernel - program.step.begin())].duration *= 5;
    Changes both = faster("prepare", 3);
    both.gpu_speed = 2;
    const std::vector<std::pair<Changes, Program>> cases = {
        {{.gpu_speed = 4}, slowed(program, 0.25, 1)},
        {{.gpu_speed = 0.5}, slowed(program, 2, 1)},
        {faster("prepare", 4), slowed(program, 1, 0.25)},
        {faster("prepare", 0.5), slowed(program, 1, 2)},
        {faster("^k" + std::to_string(kernel - program.step.begin()) + "$", 0.2), one_kernel},
        {both, slowed(program, 0.5, 1.0 / 3)}};
    for (const auto& [changes, changed] : cases) {
      SCOPED_TRACE(std::to_string(seed) + " " + options_for(changes));
      const Prediction prediction = predict(graph, changes);
      const double truth = true_step_time(changed);
      // The simulator rounds to microseconds, and a trace may never show the gap between kernels.
      EXPECT_NEAR(static_cast<double>(prediction.predicted), truth, truth / 100 + 10'000);
      EXPECT_LE(prediction.range.begin, truth);
      EXPECT_GE(prediction.range.end, truth);
    }
  }
}

TEST(SimulatedPath, HoldsWhatTheStepTimeDependsOn) {
  for (std::uint32_t seed = 0; seed < kSimulatedPrograms; ++seed) {
    SCOPED_TRACE(seed);
    const Program program = slowed(random_dependent_program(seed), 100, 100);
    const auto graph = simulated_graph(program);
    if (!graph) continue;
    // Kernels that are 1 % slower add a hundredth of their time on the path, or more if that turns
    // it.
    const double growth = true_step_time(slowed(program, 1.01, 1)) - true_step_time(program);
    const double shrinking = true_step_time(program) - true_step_time(slowed(program, 0.99, 1));
    const auto compute =
        static_cast<double>(critical_path(graph).parts[index_of(PathPart::Compute)]);
    EXPECT_LE(compute, 100 * growth + true_step_time(program) / 12);
    EXPECT_GE(compute, 100 * shrinking - true_step_time(program) / 12);
  }
}

TEST(Pace, IsTheProductOfItsScalingsAtEachMoment) {
  for (std::uint32_t seed = 0; seed < 50; ++seed) {
    std::mt19937 random(seed);
    Pace pace;
    std::vector<double> moments(100, 1);
    for (const double factor : {0.5, 0.0, 3.0}) {
      std::vector<Interval> spans;
      for (int i = 0; i < 4; ++i) {
        const auto begin = static_cast<Nanos>(random() % 85);
        spans.push_back({begin, begin + static_cast<Nanos>(random() % 15)});
      }
      pace.scale(joined_spans(spans), factor);
      for (Nanos at = 0; at < 100; ++at) {
        if (std::ranges::any_of(spans, [at](Interval span) { return span.contains(at); }))
          moments[static_cast<std::size_t>(at)] *= factor;
      }
    }
    for (Nanos at = 0; at < 100; ++at)
      ASSERT_EQ(pace.length_of({at, at + 1}), moments[static_cast<std::size_t>(at)]);
  }
}

}  // namespace
}  // namespace warpsight::test

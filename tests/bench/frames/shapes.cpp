#include "tests/bench/frames/shapes.h"

#include <random>

#include "base/text.h"
#include "storage/build/run_builder.h"

namespace warpsight::bench {
namespace {

class Simulation {
 public:
  // NOLINTNEXTLINE(bugprone-random-generator-seed): the same cases on every run.
  Simulation() {
    builder_.process(builder_.process_id("0")).device = 0;
    for (int i = 0; i < 64; ++i) {
      const std::string number = std::to_string(i);
      ops_.push_back(builder_.symbol_id("aten::operator_" + number, "cpu_op", Kind::Op));
      kernels_.push_back(
          builder_.symbol_id("elementwise_kernel_" + number, "kernel", Kind::Kernel));
    }
  }

  // Each call is four ops, one inside the other, with a launch and its kernel. The threads take
  // turns, and a step ends in a collective.
  void train(std::int64_t events) {
    constexpr int kCallsInStep = 2000;
    const SymbolId step = builder_.symbol_id("train_step", "user_annotation", Kind::Range);
    const SymbolId launch = builder_.symbol_id("cudaLaunchKernel", "cuda_runtime", Kind::Api);
    const SymbolId reduce = builder_.symbol_id("ncclDevKernel_AllReduce", "kernel", Kind::Kernel);
    const std::array threads = {thread(0), thread(1)};
    const std::array streams = {stream(7), stream(20)};
    Nanos time = 1000;
    Nanos step_start = time;
    for (std::int64_t call = 1; call <= events / 6; ++call) {
      const auto length = static_cast<Nanos>(10'000 + random_() % 50'000);
      const ThreadId on = threads[static_cast<std::size_t>(call / (kCallsInStep / 2) % 2)];
      const auto id = static_cast<std::uint64_t>(call);
      const bool ends_step = call % kCallsInStep == 0;
      for (Nanos depth = 0; depth < 4; ++depth)
        builder_.add({on, any(ops_), time + depth * 1000, length - depth * 2000});
      builder_.add({on, launch, time + 4000, 1500, kNoArgs, 0, id});
      builder_.add({streams[ends_step ? 1 : 0], ends_step ? reduce : any(kernels_), time + 9000,
                    length / 2, kNoArgs, 0, id});
      time += length + 2000;
      if (!ends_step) continue;
      builder_.add({threads[0], step, step_start - 100, time - step_start});
      step_start = time;
    }
  }

  void spread(std::int64_t tracks) {
    for (std::int64_t track = 0; track < tracks; ++track) {
      const ThreadId on = thread(track);
      for (Nanos i = 0; i < 10; ++i)
        builder_.add({on, any(ops_), 1 + track + i * 1'000'000, 900'000});
    }
  }

  void nest(std::int64_t depth) {
    const ThreadId on = thread(0);
    for (Nanos call = 0; call < 100; ++call) {
      for (Nanos i = 0; i < depth; ++i)
        builder_.add({on, any(ops_), 1 + (call * 3 * depth + i) * 100, (depth - i) * 200});
    }
  }

  void overlap(std::int64_t count) {
    const ThreadId on = stream(7);
    for (Nanos i = 0; i < count; ++i) builder_.add({on, any(kernels_), 1 + i * 100, count * 200});
  }

  RunPtr finish(std::optional<std::int64_t> rank) {
    Progress progress;
    builder_.run().label = "simulated";
    builder_.run().rank = rank;
    return std::make_shared<const Run>(std::move(builder_).finish(progress));
  }

 private:
  ThreadId thread(std::int64_t index) {
    return builder_.thread_id(builder_.process_id("100"), std::to_string(100 + index));
  }
  ThreadId stream(int number) {
    return builder_.thread_id(builder_.process_id("0"), std::to_string(number));
  }
  SymbolId any(const std::vector<SymbolId>& symbols) { return symbols[random_() % symbols.size()]; }

  RunBuilder builder_;
  std::vector<SymbolId> ops_;
  std::vector<SymbolId> kernels_;
  std::mt19937 random_;
};

}  // namespace

std::vector<RunPtr> simulate(std::string_view shape) {
  const std::string_view name = shape.substr(0, shape.find('='));
  const std::int64_t count = parse_integer(shape.substr(shape.find('=') + 1)).value_or(0);
  std::vector<RunPtr> runs;
  for (std::int64_t rank = 0; name == "ranks" && rank < count; ++rank) {
    Simulation simulation;
    simulation.train(250'000);
    runs.push_back(simulation.finish(rank));
  }
  for (const auto& [known, make] :
       {std::pair("events", &Simulation::train), std::pair("tracks", &Simulation::spread),
        std::pair("depth", &Simulation::nest), std::pair("overlap", &Simulation::overlap)}) {
    if (name != known || count <= 0) continue;
    Simulation simulation;
    (simulation.*make)(count);
    runs.push_back(simulation.finish(std::nullopt));
  }
  return runs;
}

}  // namespace warpsight::bench

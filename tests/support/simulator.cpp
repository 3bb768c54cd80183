#include "tests/support/simulator.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <random>
#include <string>
#include <utility>

namespace warpsight::test {
namespace {

constexpr std::int64_t kCall = 6;
constexpr std::int64_t kLatency = 4;
constexpr std::int64_t kCompile = 80'000;

struct Event {
  std::string category;
  std::string name;
  std::int64_t start = 0;
  std::int64_t end = 0;
  int step = 0;
  int launch = 0;
  int stream = -1;  // On the host.
  bool is_backward = false;
  std::string args;  // Members after the correlation id.
};

class Machine {
 public:
  explicit Machine(const Program& program) : program_(program) {}

  void run_step() {
    const std::int64_t start = host_;
    starts.push_back(start);
    // A step's kernels need the results of the step before, on whichever stream.
    if (!program_.joins_with_events) streams_.fill(gpu());
    for (int pair = 0; program_.joins_with_events && pair < 9; ++pair) {
      if (pair / 3 != pair % 3) act({Action::EventWait, 0, pair / 3, pair % 3}, "");
    }
    if (step_ < program_.warm_up_steps)
      work("user_annotation", "compile_inner (dynamo_timed)", kCompile);
    for (std::size_t i = 0; i < program_.step.size(); ++i) {
      const std::int64_t before = host_;
      is_backward_ = program_.step[i].is_backward;
      act(program_.step[i], "k" + std::to_string(i));
      if (std::exchange(is_backward_, false))
        events.push_back({"cpu_op", "MmBackward0", before, host_, step_, 0, -1, true});
    }
    work("user_annotation",
         program_.marks == Program::Optimizer ? "Optimizer.step#SGD.step" : "log", 5);
    const std::array<std::string, 3> marks = {"ProfilerStep#" + std::to_string(step_),
                                              "step[DECODE bs=8]",
                                              "iteration " + std::to_string(step_)};
    if (program_.marks != Program::Optimizer)
      events.push_back({"user_annotation", marks[program_.marks], start, host_, step_});
    ++step_;
  }

  std::int64_t end() const { return std::max(host_, gpu()); }

  std::vector<Event> events;
  std::vector<std::int64_t> starts;

 private:
  std::int64_t gpu() const { return std::ranges::max(streams_); }

  void work(const char* category, const std::string& name, std::int64_t duration, int launch = 0) {
    events.push_back({category, name, host_, host_ + duration, step_, launch, -1, is_backward_});
    host_ += duration;
  }

  void act(const Action& action, const std::string& kernel) {
    if (action.type == Action::Host) return work("cpu_op", "prepare", action.duration);
    if (action.type == Action::Sync)
      return work("cuda_runtime", "cudaDeviceSynchronize",
                  std::max<std::int64_t>(0, gpu() - host_) + kCall);
    std::int64_t& free = streams_[static_cast<std::size_t>(action.stream)];
    if (action.type == Action::StreamSync || action.type == Action::EventWait) {
      const bool blocks = action.type == Action::StreamSync;
      const std::string event =
          R"(, "wait_on_stream": )" + std::to_string(7 + action.awaited_stream) +
          R"(, "wait_on_cuda_event_record_corr_id": )" + std::to_string(++launches_);
      events.push_back({"cuda_sync", blocks ? "Stream Sync" : "Stream Wait Event", host_, host_ + 1,
                        step_, ++launches_, action.stream, false, blocks ? "" : event});
      work("cuda_runtime", blocks ? "cudaStreamSynchronize" : "cudaStreamWaitEvent",
           (blocks ? std::max<std::int64_t>(0, free - host_) : 0) + kCall, launches_);
      std::int64_t& awaited = awaited_[static_cast<std::size_t>(action.stream)];
      if (!blocks)
        awaited = std::max(awaited, streams_[static_cast<std::size_t>(action.awaited_stream)]);
      return;
    }
    const bool is_graph = action.type == Action::Graph;
    work("cuda_runtime", is_graph ? "cudaGraphLaunch" : "cudaLaunchKernel", kCall, ++launches_);
    for (int i = 0; i < (is_graph ? 3 : 1); ++i) {
      const std::int64_t start =
          std::max({free, host_ + kLatency, awaited_[static_cast<std::size_t>(action.stream)]});
      free = start + action.duration;
      events.push_back({"kernel", kernel, start, free, step_, launches_, action.stream});
    }
  }

  const Program& program_;
  int step_ = 0;
  int launches_ = 0;
  std::int64_t host_ = 0;
  std::array<std::int64_t, 3> streams_{};
  std::array<std::int64_t, 3> awaited_{};  // By each stream's next work.
  bool is_backward_ = false;
};

}  // namespace

Program random_program(std::uint32_t seed) {
  std::mt19937 random(seed);
  const auto below = [&random](int limit) {
    return static_cast<int>(random() % static_cast<unsigned>(limit));
  };
  Program program{.marks = static_cast<Program::Marks>(below(4))};
  const int streams = 1 + below(3);
  const int longest_host = below(2) == 0 ? 100 : 2000;
  const bool syncs = below(3) == 0;
  const bool has_graphs = below(2) == 0;
  for (int count = 4 + below(8); count > 0; --count) {
    program.step.push_back({Action::Host, 10 + below(longest_host)});
    program.step.push_back({has_graphs && below(3) == 0 ? Action::Graph : Action::Kernel,
                            100 + below(900), below(streams)});
    if (syncs && below(4) == 0) program.step.push_back({Action::Sync});
  }
  if (below(2) == 0) {
    program.warm_up_steps = below(3);
  } else {
    program.first_recorded_step = 1 + below(4);
    program.earlier_work = static_cast<Program::EarlierWork>(below(2));
  }
  program.last_step = 14 + below(10);
  if (below(2) == 0) program.recorded_share_of_end = 0.3 + 0.007 * below(100);
  return program;
}

Program random_dependent_program(std::uint32_t seed) {
  std::mt19937 random(~seed);
  Program program = random_program(seed);
  program.joins_with_events = true;
  const std::vector<Action> plain = std::exchange(program.step, {});
  const std::size_t backward_from =
      program.marks == Program::Optimizer ? plain.size() : 1 + random() % (2 * plain.size());
  for (std::size_t i = 0; i < plain.size(); ++i) {
    const std::size_t first = program.step.size();
    const int stream = plain[i].stream;
    if (plain[i].type == Action::Kernel && random() % 3 == 0)
      program.step.push_back(
          {Action::EventWait, 0, stream, (stream + 1 + static_cast<int>(random() % 2)) % 3});
    program.step.push_back(plain[i]);
    if (plain[i].type == Action::Kernel && random() % 12 == 0)
      program.step.push_back({Action::StreamSync, 0, stream});
    for (std::size_t each = first; each < program.step.size(); ++each)
      program.step[each].is_backward = i >= backward_from;
  }
  return program;
}

Program slowed(Program program, double kernels, double host) {
  for (Action& action : program.step)
    action.duration = std::llround(static_cast<double>(action.duration) *
                                   (action.type == Action::Host ? host : kernels));
  return program;
}

Trace record(const Program& program) {
  Machine machine(program);
  for (int step = 0; step <= program.last_step; ++step) machine.run_step();
  const std::int64_t begin = machine.starts[static_cast<std::size_t>(program.first_recorded_step)];
  const std::int64_t last = machine.starts.back();
  const std::int64_t end = last + std::llround(program.recorded_share_of_end *
                                               static_cast<double>(machine.end() - last));
  Trace trace;
  for (const Event& event : machine.events) {
    const bool is_on_gpu = event.stream >= 0;
    const bool is_earlier = event.step < program.first_recorded_step;
    if (event.start < begin || event.start >= end ||
        (is_earlier && program.earlier_work == Program::Missing))
      continue;
    // A profiler closes the ranges that are open when it stops, and drops all else that is
    // unfinished.
    if (event.end > end && event.category != "user_annotation") continue;
    trace.on(is_on_gpu ? 0 : 100, is_on_gpu           ? 7 + event.stream
                                  : event.is_backward ? 101
                                                      : 100)
        .slice(event.category, event.name, event.start, std::min(event.end, end) - event.start,
               event.launch == 0
                   ? "{}"
                   : R"({"correlation": )" + std::to_string(event.launch) + event.args + "}");
  }
  return trace;
}

double true_step_time(const Program& program) {
  constexpr int kSteps = 50;
  Machine machine(program);
  for (int step = 0; step < kSteps; ++step) machine.run_step();
  const std::int64_t halfway = machine.end();
  for (int step = 0; step < kSteps; ++step) machine.run_step();
  return 1000.0 * static_cast<double>(machine.end() - halfway) / kSteps;
}

}  // namespace warpsight::test

#pragma once

#include <cstdint>
#include <vector>

#include "tests/support/traces.h"

// A host thread and a GPU that run a made-up program, so that its true step time is known. Times
// are microseconds.
namespace warpsight::test {

struct Action {
  enum Type { Host, Kernel, Graph, Sync, StreamSync, EventWait };

  Type type = Host;
  std::int64_t duration = 0;  // Of the host's work, the kernel, or each of a graph's three kernels.
  int stream = 0;
  int awaited_stream = 0;    // Of an EventWait.
  bool is_backward = false;  // On autograd's thread.
};

struct Program {
  enum Marks { Profiler, Engine, NamedRange, Optimizer };
  // What the file has of the GPU work that was launched before the recording began.
  enum EarlierWork { WithoutLaunches, Missing };

  std::vector<Action> step;
  Marks marks = Profiler;
  int warm_up_steps = 0;  // They compile first.
  int first_recorded_step = 0;
  int last_step = 12;
  // The streams begin each step together. With this they do so through events, which the trace has.
  bool joins_with_events = false;
  EarlierWork earlier_work = WithoutLaunches;
  // The recording ends at this share of the time from the last step's start to the end of all work.
  double recorded_share_of_end = 1;
};

// Any mix of syncs, graphs, streams, marks, warm-up and cut ends.
Program random_program(std::uint32_t seed);
// The same, with waits between streams and a backward pass, and with all that it waits for
// recorded.
Program random_dependent_program(std::uint32_t seed);
// With its kernels, and its work on the host, that many times as long.
Program slowed(Program program, double kernels, double host);

Trace record(const Program& program);
// What one more step adds to a long run, in nanoseconds. It owes nothing to any trace.
double true_step_time(const Program& program);

}  // namespace warpsight::test

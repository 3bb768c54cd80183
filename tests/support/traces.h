#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "storage/model/run.h"

namespace warpsight::test {

// Writes a PyTorch trace in a few lines. Times are microseconds.
class Trace {
 public:
  Trace& event(std::string json);
  Trace& slice(std::string_view category, std::string_view name, std::int64_t start,
               std::int64_t duration, std::string_view args = "{}");
  Trace& op(std::string_view name, std::int64_t start, std::int64_t duration) {
    return slice("cpu_op", name, start, duration);
  }
  // A cudaLaunchKernel of 1 µs at `launch`, and its kernel on stream 7.
  Trace& kernel(std::string_view name, std::int64_t launch, std::int64_t start,
                std::int64_t duration);
  // Later slices go on this thread.
  Trace& on(std::int64_t pid, std::int64_t tid);
  // A top-level member, such as R"("distributedInfo": {"rank": 1})".
  Trace& with(std::string_view member);

  std::string json() const;
  RunPtr run() const;

  std::vector<std::string> events;

 private:
  std::string members_;
  std::int64_t pid_ = 100;
  std::int64_t tid_ = 100;
  int launches_ = 0;
};

// Nested ops on two threads that launch kernels, the same for the same seed. No two events start
// together.
Trace random_trace(std::uint32_t seed, int ops);

// A trace with every phase, flag and kind that the model has.
std::string trace_with_everything();

// All that a run holds, as text, with no ids in it. Two runs are the same if their texts are.
std::string dump(const Run& run);
// Only the events, an event a line, in sorted order.
std::string dump_events(const Timeline& timeline);

// The first event of this name.
EventId event_named(const Timeline& timeline, std::string_view name);

}  // namespace warpsight::test

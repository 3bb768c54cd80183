#pragma once

#include <cstdint>
#include <string>

#include "tests/support/traces.h"

// Small profiles with one known cause of slowness. Times are microseconds.
namespace warpsight::test {

inline constexpr const char* kLoader =
    "enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__";

// Three marked steps of 1000: 600 in the loader, then a kernel of 380.
inline Trace starved_of_data() {
  Trace trace;
  for (std::int64_t step = 0; step < 3; ++step) {
    const std::int64_t at = step * 1000;
    trace.slice("user_annotation", "ProfilerStep#" + std::to_string(step + 1), at, 1000)
        .slice("user_annotation", kLoader, at, 600)
        .op("aten::mm", at + 600, 15)
        .kernel("gemm", at + 605, at + 620, 380);
  }
  return trace;
}

// A collective a step, which ends together on all ranks. This rank waits for `wait` in it, and then
// transfers for 50. Its clock is `clock` ahead.
inline Trace rank_trace(int rank, std::int64_t wait, std::int64_t clock, std::int64_t period = 1000,
                        std::int64_t steps = 4) {
  Trace trace;
  trace.with(R"("distributedInfo": {"world_size": 4, "rank": )" + std::to_string(rank) + "}");
  for (std::int64_t step = 0; step < steps; ++step) {
    const std::int64_t at = clock + step * period;
    trace.slice("user_annotation", "ProfilerStep#" + std::to_string(step), at, period)
        .kernel("ncclDevKernel_AllReduce", at + 10, at + 900 - wait, wait + 50);
  }
  return trace;
}

// A printed table whose GPU works for `gpu` within a span of 1000.
inline std::string printed_table(const std::string& title, int gpu) {
  const std::string time = std::to_string(gpu) + ".000us";
  const std::string rule =
      "------------  ------------  ------------  ------------  ------------  ------------\n";
  return "PROFILE TRACE: " + title + "\n" + rule +
         "        Name      Self CPU     CPU total     Self CUDA    CUDA total    # of Calls\n" +
         rule +
         "     forward       0.000us       0.000us       1.000ms       1.000ms             1\n" +
         "     forward     700.000us       1.000ms       0.000us     " + time + "             1\n" +
         "   aten::mul     300.000us     300.000us     " + time + "     " + time +
         "             9\n" + rule + "Self CPU time total: 1.000ms\nSelf CUDA time total: " + time +
         "\n\n";
}

// Four workloads, of which only the last takes longer.
inline std::string printed_sweep() {
  return printed_table("eager | B1_S128", 100) + printed_table("eager | B1_S512", 200) +
         printed_table("eager | B2_S128", 400) + printed_table("eager | B2_S512", 900) +
         "impl wl p50(ms) ok\neager B1_S128 0.22 True\neager B1_S512 0.22 True\n"
         "eager B2_S128 0.23 True\neager B2_S512 0.90 True\n";
}

}  // namespace warpsight::test

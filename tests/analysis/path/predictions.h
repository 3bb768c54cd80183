#pragma once

#include <numeric>

#include "analysis/path/critical_path.h"
#include "analysis/path/what_if.h"
#include "tests/support/traces.h"

// Times are microseconds.
namespace warpsight::test {

inline std::shared_ptr<const DependencyGraph> graph_in(const std::vector<RunPtr>& runs) {
  std::vector<AnalysedRunPtr> analysed;
  analysed.reserve(runs.size());
  for (const RunPtr& run : runs) analysed.push_back(analyse(run));
  return std::make_shared<const DependencyGraph>(graph_of(analysed, ""));
}

inline double predicted_us(const std::vector<RunPtr>& runs, const Changes& changes) {
  return static_cast<double>(predict(graph_in(runs), changes).predicted) / 1000;
}

inline Changes faster(std::string target, double times = kRemoved) {
  return {.speed_ups = {{std::move(target), times}}};
}

inline Trace& mark_step(Trace& trace, int number, std::int64_t start, std::int64_t length) {
  return trace.on(100, 100).slice("user_annotation", "ProfilerStep#" + std::to_string(number),
                                  start, length);
}

inline std::string with_id(int correlation) {
  return R"({"correlation": )" + std::to_string(correlation) + "}";
}

// Six steps of 1,100: a gemm of 1,000 beside a collective of 700, a sync, and 75 of Python.
inline Trace gemm_beside_collective(std::int64_t collective = 700) {
  Trace trace;
  for (int step = 0; step < 6; ++step) {
    const std::int64_t at = step * 1100;
    trace.on(100, 100)
        .slice("user_annotation", "ProfilerStep#" + std::to_string(step), at, 1100)
        .op("aten::mm", at + 5, 10)
        .slice("cuda_runtime", "cudaLaunchKernel", at + 7, 4, with_id(3 * step + 1))
        .slice("cuda_runtime", "cudaLaunchKernel", at + 22, 4, with_id(3 * step + 2))
        .slice("cuda_runtime", "cudaDeviceSynchronize", at + 40, 985, with_id(3 * step + 3));
    trace.on(0, 7).slice("kernel", "gemm", at + 20, 1000, with_id(3 * step + 1));
    trace.on(0, 20).slice("kernel", "ncclDevKernel_AllReduce", at + 35, collective,
                          with_id(3 * step + 2));
  }
  return trace;
}

}  // namespace warpsight::test

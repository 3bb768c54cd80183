#pragma once

#include <algorithm>
#include <numeric>
#include <stdexcept>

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

inline const PathRow& path_row(const std::vector<PathRow>& rows, std::string_view name) {
  const auto found = std::ranges::find(rows, name, &PathRow::name);
  if (found == rows.end()) throw std::runtime_error("no row " + std::string(name));
  return *found;
}

// Steps of 1,000 in which the host launches ten kernels of 20, and never waits.
inline Trace launch_bound_loop() {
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
inline std::vector<RunPtr> ranks_computing(const std::vector<std::int64_t>& compute) {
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

// The same job as one file, in which the slow rank has a kernel or host work of its own. The GPUs'
// clocks are late, so each sync seems to return before its work ends.
inline RunPtr ranks_in_one_file(bool is_slow_on_host, bool has_one_process = false) {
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

}  // namespace warpsight::test

#pragma once

#include <string>

#include "tests/support/traces.h"

namespace warpsight::test {

inline constexpr const char* kGemm = "void blas::gemm<float, blas::Tile<128, 64> >(float const*)";

// Two steps on a made-up GPU. Each has a product of 200 µs, a smaller one of 10 µs or 30 µs, a relu
// and a copy.
inline Trace kernel_story() {
  Trace trace;
  trace.with(R"("deviceProperties": [{"id": 0, "name": "Made-up GPU", "computeMajor": 8,
      "computeMinor": 0, "numSms": 100, "warpSize": 32, "maxThreadsPerBlock": 1024,
      "maxThreadsPerMultiprocessor": 2048, "regsPerBlock": 65536, "regsPerMultiprocessor": 65536,
      "sharedMemPerBlockOptin": 166912, "sharedMemPerMultiprocessor": 167936}])");
  int id = 0;
  const auto launch = [&](const char* op, const std::string& shapes, std::int64_t at,
                          const char* category, const char* name, std::int64_t duration,
                          const std::string& details) {
    const std::string link = R"("correlation": )" + std::to_string(++id) + "}";
    trace.on(100, 100).slice("cpu_op", op, at, 50, R"({"Input Dims": )" + shapes + "}");
    trace.slice("cuda_runtime", "cudaLaunchKernel", at + 10, 5, "{" + link);
    trace.on(0, 7).slice(category, name, at + 20, duration,
                         R"({"device": 0, )" + details + ", " + link);
  };
  const auto grid = [](const std::string& blocks) {
    return R"("block": [256, 1, 1], "registers per thread": 128, "shared memory": 0, "grid": [)" +
           blocks + ", 1, 1]";
  };
  for (const int step : {1, 2}) {
    const int at = step * 1000;
    trace.on(100, 100).slice("user_annotation", "ProfilerStep#" + std::to_string(step), at, 1000);
    trace.slice("python_function", "model.py(7): forward", at + 5, 900);
    launch("aten::mm", "[[1000, 1000], [1000, 1000]]", at + 10, "kernel", kGemm, 200, grid("400"));
    launch("aten::mm", "[[10, 20], [20, 30]]", at + 300, "kernel", kGemm, step * 20 - 10,
           grid("1"));
    launch("aten::relu", "[[64]]", at + 400, "kernel", "relu_elementwise", 40, grid("200"));
    launch("aten::copy_", "[[8]]", at + 500, "gpu_memcpy", "Memcpy HtoD", 20, R"("bytes": 200000)");
  }
  return trace;
}

// What Nsight Compute would print for that kernel.
inline constexpr const char* kGemmMetrics = R"(==PROF== Connected to process 9 (/bin/app)
[9] app@127.0.0.1
  void gemm<float, Tile<128, 64>>(const float *) (400, 1, 1)x(256, 1, 1), Context 1, Stream 7, Device 0, CC 8.0
    Section: Occupancy
    ------------------ ----------- ------------
    Metric Name        Metric Unit Metric Value
    ------------------ ----------- ------------
    Achieved Occupancy           %        23.50
    ------------------ ----------- ------------
)";

}  // namespace warpsight::test

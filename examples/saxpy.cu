// Copies, two streams of kernels and NVTX ranges, through the CUDA runtime. It needs a GPU.
//
//     nvcc examples/saxpy.cu -o saxpy
//     warpsight record -- ./saxpy
//     warpsight record --between-profiler-calls -- ./saxpy    # leaves out the first two steps

#include <cstdio>
#include <cstdlib>
#include <vector>

#include <cuda_profiler_api.h>
#include <nvtx3/nvToolsExt.h>

constexpr int kHalf = 1 << 21;
constexpr int kBlock = 256;

__global__ void saxpy(float a, const float* x, float* y) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  y[i] += a * x[i];
}

void check(cudaError_t result) {
  if (result == cudaSuccess) return;
  std::fprintf(stderr, "saxpy: %s\n", cudaGetErrorString(result));
  std::exit(1);
}

int main() {
  std::vector<float> host(2 * kHalf, 1);
  const std::size_t bytes = host.size() * sizeof(float);
  float* x = nullptr;
  float* y = nullptr;
  cudaStream_t streams[2];
  check(cudaMalloc(&x, bytes));
  check(cudaMalloc(&y, bytes));
  check(cudaMemset(y, 0, bytes));
  for (cudaStream_t& stream : streams) check(cudaStreamCreate(&stream));

  for (int step = 0; step < 10; ++step) {
    if (step == 2) check(cudaProfilerStart());
    nvtxRangePushA("step");
    check(cudaMemcpy(x, host.data(), bytes, cudaMemcpyHostToDevice));
    for (int i = 0; i < 2; ++i)
      saxpy<<<kHalf / kBlock, kBlock, 0, streams[i]>>>(2, x + i * kHalf, y + i * kHalf);
    check(cudaGetLastError());
    check(cudaDeviceSynchronize());
    nvtxRangePop();
  }
  check(cudaProfilerStop());
  check(cudaMemcpy(host.data(), y, bytes, cudaMemcpyDeviceToHost));
  std::printf("y = %g\n", host[0]);
}

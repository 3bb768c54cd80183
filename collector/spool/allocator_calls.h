#pragma once

#include <cstddef>
#include <cstdint>

// How PyTorch's allocators report, which collector/allocator passes on to collector/inject.
namespace warpsight::spool {

// c10::Device
struct TorchDevice {
  static constexpr std::int8_t kCpu = 0;

  std::int8_t type;
  std::int8_t index;
};

// `bytes` is negative for a release. The totals are the allocator's own, afterwards.
using OnUsage = void(void* address, std::int64_t bytes, std::size_t allocated, std::size_t reserved,
                     TorchDevice device);
using OnFailure = void(std::int64_t bytes, std::size_t allocated, std::size_t reserved,
                       TorchDevice device);

}  // namespace warpsight::spool

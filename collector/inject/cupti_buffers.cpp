#include "collector/inject/cupti_buffers.h"

#include <array>
#include <atomic>
#include <cstring>

#include <sys/mman.h>

namespace warpsight::inject {
namespace {

constexpr std::size_t kSize = std::size_t{4} << 20;

std::array<std::atomic<std::uint8_t*>, 4> pool;

std::uint8_t* allocate(std::size_t size) {
  void* zeros = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
  return zeros == MAP_FAILED ? nullptr : static_cast<std::uint8_t*>(zeros);
}

}  // namespace

void prepare_activity_buffers() {
  pool[0] = allocate(kSize);
  pool[1] = allocate(kSize);
}

ActivityBuffer take_activity_buffer() {
  for (std::atomic<std::uint8_t*>& slot : pool) {
    if (std::uint8_t* bytes = slot.exchange(nullptr)) return {bytes, kSize};
  }
  // Before CUDA 12.9, being refused a buffer can crash CUPTI, so a small one is better than none.
  for (std::size_t size = kSize; size >= 4096; size /= 4) {
    if (std::uint8_t* bytes = allocate(size)) return {bytes, size};
  }
  return {};
}

void give_back_activity_buffer(ActivityBuffer buffer) {
  if (buffer.size == kSize) {
    memset(buffer.bytes, 0, buffer.size);
    for (std::atomic<std::uint8_t*>& slot : pool) {
      std::uint8_t* empty = nullptr;
      if (slot.compare_exchange_strong(empty, buffer.bytes)) return;
    }
  }
  munmap(buffer.bytes, buffer.size);
}

}  // namespace warpsight::inject

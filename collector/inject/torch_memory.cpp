// Records what PyTorch's allocators do. A GPU's allocator holds its lock during these calls, so
// nothing here may wait for the GIL.

#include <cerrno>

#include "collector/inject/python_stack.h"
#include "collector/inject/session.h"
#include "collector/spool/allocator_calls.h"
#include "collector/system/find_symbol.h"

namespace warpsight::inject::torch {
namespace {

constinit std::atomic<bool> has_seen_allocation = false;
constinit std::atomic<bool> has_seen_open_gate = false;

// What is allocated before capture begins may be alive during it. What comes after it is of no use.
bool wants_allocations() {
  if (control->gate.state().is_open()) {
    if (!has_seen_open_gate.load(std::memory_order_relaxed)) has_seen_open_gate = true;
    return true;
  }
  return control->may_capture_again || !has_seen_open_gate.load(std::memory_order_relaxed);
}

spool::Memory memory_record(const void* address, std::int64_t bytes, std::size_t allocated,
                            std::size_t reserved, spool::TorchDevice device) {
  return {now(),
          reinterpret_cast<Address>(address),
          bytes,
          static_cast<std::int64_t>(allocated),
          static_cast<std::int64_t>(reserved),
          device.type == spool::TorchDevice::kCpu ? -1 : std::max<std::int64_t>(device.index, 0)};
}

// Of the calling thread's GPU, which PyTorch has just asked in the same way. Negative if unknown.
std::int64_t free_on_gpu() {
  void* driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  if (driver == nullptr) return -1;
  int (*get_info)(std::size_t*, std::size_t*) = nullptr;
  std::size_t free = 0;
  std::size_t total = 0;
  const bool is_known =
      find_symbol(driver, "cuMemGetInfo_v2", get_info) && get_info(&free, &total) == 0;
  dlclose(driver);
  return is_known ? static_cast<std::int64_t>(free) : -1;
}

}  // namespace

WARPSIGHT_EXPORT void warpsight_on_usage(void* address, std::int64_t bytes, std::size_t allocated,
                                         std::size_t reserved, spool::TorchDevice device) {
  if (!has_seen_allocation.load(std::memory_order_relaxed)) has_seen_allocation = true;
  Stream* stream = wants_allocations() ? this_threads_stream() : nullptr;
  if (stream == nullptr) return;
  const spool::NameId stack = bytes > 0 ? python_stack_without_gil(*stream) : 0;
  stream->write(spool::Type::Memory, stack,
                memory_record(address, bytes, allocated, reserved, device));
}

WARPSIGHT_EXPORT void warpsight_on_failure(std::int64_t bytes, std::size_t allocated,
                                           std::size_t reserved, spool::TorchDevice device) {
  const int callers_errno = errno;
  if (Stream* stream = wants_allocations() ? this_threads_stream() : nullptr) {
    const spool::NameId stack = python_stack_without_gil(*stream);
    const spool::Memory failure = memory_record(nullptr, bytes, allocated, reserved, device);
    stream->write(spool::Type::OutOfMemory, stack, failure,
                  spool::DeviceFree{failure.device < 0 ? -1 : free_on_gpu()});
  }
  errno = callers_errno;
}

// The two above may be called only once this has said yes.
WARPSIGHT_EXPORT int warpsight_can_record_allocations() {
  return join_session() ? 1 : 0;
}

WARPSIGHT_EXPORT int warpsight_has_seen_allocation() {
  return has_seen_allocation ? 1 : 0;
}

}  // namespace warpsight::inject::torch

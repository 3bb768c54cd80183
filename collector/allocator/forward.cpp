// Stands in for the three functions through which PyTorch's allocators tell its profiler what they
// do. For --memory, python/_warpsight_memory.py loads this before libc10, so that the loader binds
// their calls to it. Each call goes on to libc10, and the program's own profiler still works.

#include <atomic>
#include <cstddef>
#include <cstdint>

#include <dlfcn.h>

#include "collector/spool/allocator_calls.h"

#define WARPSIGHT_EXPORT extern "C" __attribute__((visibility("default")))
#define WARPSIGHT_REPORT_USAGE "_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE"
#define WARPSIGHT_REPORT_FAILURE "_ZN3c1027reportOutOfMemoryToProfilerElmmNS_6DeviceE"

namespace warpsight::spool {
namespace {

constinit std::atomic<OnUsage*> our_usage = nullptr;
constinit std::atomic<OnFailure*> our_failure = nullptr;
constinit std::atomic<OnUsage*> their_usage = nullptr;
constinit std::atomic<OnFailure*> their_failure = nullptr;

template <class Function>
Function* in_c10(std::atomic<Function*>& known, const char* name) {
  if (Function* found = known.load(std::memory_order_relaxed)) return found;
  if (void* c10 = dlopen("libc10.so", RTLD_LAZY | RTLD_NOLOAD))
    known = reinterpret_cast<Function*>(dlsym(c10, name));
  return known;
}

}  // namespace

WARPSIGHT_EXPORT void warpsight_forward_allocations(OnUsage* on_usage, OnFailure* on_failure) {
  our_usage = on_usage;
  our_failure = on_failure;
}

WARPSIGHT_EXPORT bool is_profiling_memory() asm("_ZN3c1022memoryProfilingEnabledEv");
WARPSIGHT_EXPORT OnUsage report_usage asm(WARPSIGHT_REPORT_USAGE);
WARPSIGHT_EXPORT OnFailure report_failure asm(WARPSIGHT_REPORT_FAILURE);

bool is_profiling_memory() {
  return true;
}

void report_usage(void* address, std::int64_t bytes, std::size_t allocated, std::size_t reserved,
                  TorchDevice device) {
  if (OnUsage* ours = our_usage) ours(address, bytes, allocated, reserved, device);
  if (OnUsage* theirs = in_c10(their_usage, WARPSIGHT_REPORT_USAGE))
    theirs(address, bytes, allocated, reserved, device);
}

void report_failure(std::int64_t bytes, std::size_t allocated, std::size_t reserved,
                    TorchDevice device) {
  if (OnFailure* ours = our_failure) ours(bytes, allocated, reserved, device);
  if (OnFailure* theirs = in_c10(their_failure, WARPSIGHT_REPORT_FAILURE))
    theirs(bytes, allocated, reserved, device);
}

}  // namespace warpsight::spool

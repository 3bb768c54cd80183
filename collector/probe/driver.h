#pragma once

#include <cuda.h>

// The CUDA driver, loaded when it is first called, so that the probe starts without one.
namespace warpsight::probe {

// On a failure, both functions below print the cause and exit.
void* driver_function(const char* name);
void check(CUresult result, const char* name);

// cuda.h renames functions by macros (cuMemAlloc to cuMemAlloc_v2), so the name is expanded first.
#define WARPSIGHT_QUOTE(name) #name
#define WARPSIGHT_DRIVER(function, ...)                                               \
  warpsight::probe::check(                                                            \
      reinterpret_cast<decltype(&(function))>(                                        \
          warpsight::probe::driver_function(WARPSIGHT_QUOTE(function)))(__VA_ARGS__), \
      #function)

}  // namespace warpsight::probe

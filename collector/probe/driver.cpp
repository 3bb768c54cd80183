#include "collector/probe/driver.h"

#include <cstdio>
#include <cstdlib>

#include "collector/system/find_symbol.h"

namespace warpsight::probe {
namespace {

void* driver() {
  void* library = dlopen("libcuda.so.1", RTLD_LAZY);
  if (library != nullptr) return library;
  puts("there is no NVIDIA driver (libcuda.so.1)");
  exit(1);
}

}  // namespace

void* driver_function(const char* name) {
  if (void* function = dlsym(driver(), name)) return function;
  printf("the driver lacks %s\n", name);
  exit(1);
}

void check(CUresult result, const char* name) {
  if (result == CUDA_SUCCESS) return;
  decltype(&cuGetErrorString) describe = nullptr;
  const char* text = nullptr;
  if (find_symbol(driver(), "cuGetErrorString", describe)) describe(result, &text);
  printf("%s failed: %s (%d)\n", name, text != nullptr ? text : "an unknown error", result);
  exit(1);
}

}  // namespace warpsight::probe

// Tries one thing for `warpsight doctor`, and prints a line about it. It exits with 0 if that
// works.

#include <array>
#include <cstdint>
#include <cstdio>
#include <string_view>

#include <cupti_version.h>
#include <nvtx3/nvToolsExt.h>

#include "collector/probe/driver.h"
#include "collector/probe/workload.h"
#include "collector/system/cupti_version.h"
#include "collector/system/nvml.h"

namespace warpsight::probe {
namespace {

int try_driver() {
  int version = 0;
  int count = 0;
  WARPSIGHT_DRIVER(cuInit, 0);
  WARPSIGHT_DRIVER(cuDriverGetVersion, &version);
  WARPSIGHT_DRIVER(cuDeviceGetCount, &count);
  CUdevice first = 0;
  std::array<char, 256> name{};
  WARPSIGHT_DRIVER(cuDeviceGet, &first, 0);
  WARPSIGHT_DRIVER(cuDeviceGetName, name.data(), int{name.size() - 1}, first);
  printf("%s", name.data());
  if (count > 1) printf(" and %d more", count - 1);
  printf(", with a driver for CUDA %d.%d\n", version / 1000, version % 1000 / 10);
  return 0;
}

int try_cupti(const char* path) {
  void* library = dlopen(path, RTLD_LAZY);
  decltype(&cuptiGetVersion) get_version = nullptr;
  if (library == nullptr || !find_symbol(library, "cuptiGetVersion", get_version)) {
    puts(dlerror());
    return 1;
  }
  std::uint32_t version = 0;
  const bool is_known = get_version(&version) == CUPTI_SUCCESS && is_known_cupti(version);
  printf("%s, version %u%s\n", path, version, is_known ? "" : ", is not that of CUDA 12 or 13");
  return is_known ? 0 : 1;
}

int try_nvml() {
  Nvml nvml{};
  std::array<char, 81> version{};
  if (!nvml.start() || nvml.driver_version(version.data(), 80) != 0) {
    puts("NVML (libnvidia-ml.so.1) does not load");
    return 1;
  }
  printf("NVML of driver %s\n", version.data());
  return nvml.shut_down();
}

int try_nvtx() {
  nvtxRangePushA("probe");
  nvtxRangePop();
  return 0;
}

}  // namespace
}  // namespace warpsight::probe

int main(int argc, char** argv) {
  using namespace warpsight;
  const std::string_view what = argc > 1 ? argv[1] : "";
  if (what == "driver") return probe::try_driver();
  if (what == "cupti" && argc > 2) return probe::try_cupti(argv[2]);
  if (what == "nvml") return probe::try_nvml();
  if (what == "nvtx") return probe::try_nvtx();
  if (what == "workload") return workload::run();
  fputs("Usage: warpsight-probe driver | cupti LIBRARY | nvml | nvtx | workload\n", stderr);
  return 2;
}

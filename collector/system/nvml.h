#pragma once

#include "collector/system/find_symbol.h"

namespace warpsight {

// The few functions of NVIDIA's management library that we call. Each returns 0 if it succeeds.
struct Nvml {
  using Device = void*;
  struct Memory {
    unsigned long long total;
    unsigned long long free;
    unsigned long long used;
  };
  static constexpr int kSmClock = 1;
  static constexpr int kDieSensor = 0;

  // Says whether the library is there and works.
  bool start() {
    void* library = dlopen("libnvidia-ml.so.1", RTLD_LAZY | RTLD_LOCAL);
    int (*init)() = nullptr;
    return library != nullptr && find_symbol(library, "nvmlInit_v2", init) &&
           find_symbol(library, "nvmlShutdown", shut_down) &&
           find_symbol(library, "nvmlSystemGetDriverVersion", driver_version) &&
           find_symbol(library, "nvmlDeviceGetCount_v2", count) &&
           find_symbol(library, "nvmlDeviceGetHandleByIndex_v2", device) &&
           find_symbol(library, "nvmlDeviceGetUUID", uuid) &&
           find_symbol(library, "nvmlDeviceGetClockInfo", clock) &&
           find_symbol(library, "nvmlDeviceGetPowerUsage", milliwatts) &&
           find_symbol(library, "nvmlDeviceGetTemperature", temperature) &&
           find_symbol(library, "nvmlDeviceGetMemoryInfo", memory) && init() == 0;
  }

  int (*shut_down)();
  int (*driver_version)(char*, unsigned);
  int (*count)(unsigned*);
  int (*device)(unsigned, Device*);
  int (*uuid)(Device, char*, unsigned);
  int (*clock)(Device, int, unsigned*);
  int (*milliwatts)(Device, unsigned*);
  int (*temperature)(Device, int, unsigned*);
  int (*memory)(Device, Memory*);
};

}  // namespace warpsight

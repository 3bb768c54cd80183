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
  // Here `used` leaves out what the driver reserves.
  struct Memory2 {
    unsigned version = sizeof(Memory2) | 2U << 24;
    unsigned long long total = 0;
    unsigned long long reserved = 0;
    unsigned long long free = 0;
    unsigned long long used = 0;
  };
  struct Field {
    unsigned id;
    unsigned scope;
    long long time;
    long long latency;
    int type;
    int result;
    union {
      unsigned as_unsigned;
      unsigned long long widest;
    } value;
  };
  static constexpr unsigned kInstantMilliwatts = 186;
  static constexpr int kUnsignedType = 1;
  static constexpr int kSmClock = 1;
  static constexpr int kDieSensor = 0;

  // Says whether the library is there and works.
  bool start() {
    void* library = dlopen("libnvidia-ml.so.1", RTLD_LAZY | RTLD_LOCAL);
    int (*init)() = nullptr;
    if (library == nullptr) return false;
    find_symbol(library, "nvmlDeviceGetFieldValues", fields);
    find_symbol(library, "nvmlDeviceGetMemoryInfo_v2", memory2);
    find_symbol(library, "nvmlDeviceGetMaxMigDeviceCount", most_instances);
    find_symbol(library, "nvmlDeviceGetMigDeviceHandleByIndex", instance);
    return find_symbol(library, "nvmlInit_v2", init) &&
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
  // Older drivers lack these, and then they are null.
  int (*fields)(Device, int, Field*);
  int (*memory2)(Device, Memory2*);
  int (*most_instances)(Device, unsigned*);
  int (*instance)(Device, unsigned, Device*);
};

}  // namespace warpsight

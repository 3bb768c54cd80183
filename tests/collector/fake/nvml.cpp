// A libnvidia-ml with two GPUs, of which the second cannot measure its power.

#include "collector/system/nvml.h"

#include <array>
#include <cstdio>

namespace {

constexpr int kNotSupported = 3;
std::array<unsigned, 2> gpus = {0, 1};

unsigned index_of(void* gpu) {
  return *static_cast<unsigned*>(gpu);
}

int give(unsigned* target, unsigned value) {
  *target = value;
  return 0;
}

}  // namespace

extern "C" {

int nvmlInit_v2() {
  return 0;
}
int nvmlShutdown() {
  return 0;
}
int nvmlSystemGetDriverVersion(char* text, unsigned size) {
  snprintf(text, size, "580.00");
  return 0;
}
int nvmlDeviceGetCount_v2(unsigned* count) {
  return give(count, gpus.size());
}
int nvmlDeviceGetHandleByIndex_v2(unsigned index, void** gpu) {
  *gpu = &gpus.at(index);
  return 0;
}
int nvmlDeviceGetUUID(void* gpu, char* text, unsigned size) {
  snprintf(text, size, "GPU-00000000-0000-0000-0000-0000000000a%u", index_of(gpu));
  return 0;
}
int nvmlDeviceGetClockInfo(void* gpu, int type, unsigned* megahertz) {
  return type == 1 ? give(megahertz, 1400 + index_of(gpu)) : kNotSupported;
}
int nvmlDeviceGetPowerUsage(void* gpu, unsigned* milliwatts) {
  return index_of(gpu) == 0 ? give(milliwatts, 250'500) : kNotSupported;
}
int nvmlDeviceGetTemperature(void* /*gpu*/, int /*sensor*/, unsigned* degrees) {
  return give(degrees, 61);
}
int nvmlDeviceGetMemoryInfo(void* /*gpu*/, warpsight::Nvml::Memory* memory) {
  *memory = {8ULL << 30, 7ULL << 30, 1ULL << 30};
  return 0;
}
}

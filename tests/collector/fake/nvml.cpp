// A libnvidia-ml with two GPUs, of which the second cannot measure its power and has a driver's
// older memory function only. The first also has two MIG instances, which measure only memory.

#include "collector/system/nvml.h"

#include <array>
#include <cstdio>

namespace {

constexpr int kNotSupported = 3;
std::array<unsigned, 2> gpus = {0, 1};
std::array<unsigned, 2> instances = {11, 12};

using warpsight::Nvml;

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
  if (index_of(gpu) > 10) {
    snprintf(text, size, "MIG-00000000-0000-0000-0000-0000000000b%u", index_of(gpu) - 10);
    return 0;
  }
  snprintf(text, size, "GPU-00000000-0000-0000-0000-0000000000a%u", index_of(gpu));
  return 0;
}
int nvmlDeviceGetClockInfo(void* gpu, int type, unsigned* megahertz) {
  return type == 1 && index_of(gpu) < 10 ? give(megahertz, 1400 + index_of(gpu)) : kNotSupported;
}
// The mean of the last second.
int nvmlDeviceGetPowerUsage(void* gpu, unsigned* milliwatts) {
  return index_of(gpu) == 0 ? give(milliwatts, 90'000) : kNotSupported;
}
int nvmlDeviceGetFieldValues(void* gpu, int count, Nvml::Field* fields) {
  static_assert(sizeof(Nvml::Field) == 40);
  for (Nvml::Field* field = fields; field < fields + count; ++field) {
    field->result = index_of(gpu) == 0 && field->id == 186 ? 0 : kNotSupported;
    field->type = 1;
    field->value.as_unsigned = 250'500;
  }
  return 0;
}
int nvmlDeviceGetTemperature(void* /*gpu*/, int /*sensor*/, unsigned* degrees) {
  return give(degrees, 61);
}
// Here the driver's reserve counts as used.
int nvmlDeviceGetMemoryInfo(void* /*gpu*/, Nvml::Memory* memory) {
  *memory = {8192ULL << 20, 6656ULL << 20, 1536ULL << 20};
  return 0;
}
int nvmlDeviceGetMemoryInfo_v2(void* gpu, Nvml::Memory2* memory) {
  if (memory->version != 0x02000028 || index_of(gpu) == 1) return kNotSupported;
  memory->reserved = 512ULL << 20;
  memory->used = (index_of(gpu) == 0 ? 1024ULL : index_of(gpu)) << 20;
  return 0;
}
int nvmlDeviceGetMaxMigDeviceCount(void* gpu, unsigned* count) {
  return give(count, index_of(gpu) == 0 ? 7 : 0);
}
// Not every place holds one.
int nvmlDeviceGetMigDeviceHandleByIndex(void* /*gpu*/, unsigned place, void** instance) {
  constexpr int kNotFound = 6;
  if (place != 1 && place != 4) return kNotFound;
  *instance = &instances.at(place / 4);
  return 0;
}
}

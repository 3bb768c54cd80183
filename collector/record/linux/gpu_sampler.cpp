#include "collector/record/linux/gpu_sampler.h"

#include <condition_variable>
#include <vector>

#include "collector/system/nvml.h"

namespace warpsight::collector {
namespace {

constexpr std::chrono::milliseconds kPeriod(50);

struct Gpu {
  Nvml::Device device = nullptr;
  std::string uuid;  // As CUPTI gives it: without "GPU-" and dashes.
};

std::vector<Gpu> list_gpus(const Nvml& nvml) {
  std::vector<Gpu> gpus;
  unsigned count = 0;
  if (nvml.count(&count) != 0) return gpus;
  for (unsigned index = 0; index < count; ++index) {
    Gpu gpu;
    std::array<char, 96> uuid{};
    if (nvml.device(index, &gpu.device) != 0 || nvml.uuid(gpu.device, uuid.data(), 95) != 0)
      continue;
    gpu.uuid = uuid.data();
    gpu.uuid.erase(0, gpu.uuid.find('-'));
    std::erase(gpu.uuid, '-');
    gpus.push_back(std::move(gpu));
  }
  return gpus;
}

// What a GPU cannot measure is left out.
void sample(const Nvml& nvml, const Gpu& gpu, const spool::Control& control, OwnStream& own) {
  const auto write = [&](const char* counter, const char* unit, double value) {
    own.write(spool::Type::Sample, counter,
              spool::Sample{spool::ticks_now(control), value, own.name(gpu.uuid), own.name(unit)});
  };
  unsigned value = 0;
  if (nvml.clock(gpu.device, Nvml::kSmClock, &value) == 0) write("SM clock", "MHz", value);
  if (nvml.milliwatts(gpu.device, &value) == 0) write("Power", "W", value / 1000.0);
  if (nvml.temperature(gpu.device, Nvml::kDieSensor, &value) == 0)
    write("Temperature", "°C", value);
  Nvml::Memory memory{};
  if (nvml.memory(gpu.device, &memory) == 0)
    write("Memory used", "MiB", static_cast<double>(memory.used >> 20));
}

}  // namespace

void sample_gpus(const std::stop_token& stop, const spool::Control& control, OwnStream& own) {
  Nvml nvml{};
  if (!nvml.start()) return;
  std::array<char, 81> version{};
  if (nvml.driver_version(version.data(), 80) == 0) own.fact("driver_version", version.data());
  const std::vector<Gpu> gpus = list_gpus(nvml);
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any never;
  do {
    if (!control.gate.state().is_open()) continue;
    for (const Gpu& gpu : gpus) sample(nvml, gpu, control, own);
  } while (!never.wait_for(lock, stop, kPeriod, [&] { return stop.stop_requested(); }));
  nvml.shut_down();
}

}  // namespace warpsight::collector

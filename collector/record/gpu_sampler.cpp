#include "collector/record/gpu_sampler.h"

#include <optional>
#include <vector>

#include "collector/system/nvml.h"

namespace warpsight::collector {
namespace {

constexpr std::chrono::milliseconds kSamplePeriod(50);

// A whole GPU or a MIG instance. An instance has its own memory, and shares the rest.
struct Gpu {
  Nvml::Device device = nullptr;
  Nvml::Device board = nullptr;
  std::string uuid;  // As CUPTI gives it: without "GPU-" or "MIG-", and without dashes.
};

std::vector<Gpu> list_gpus(const Nvml& nvml) {
  std::vector<Gpu> gpus;
  const auto add = [&](Nvml::Device device, Nvml::Device board) {
    std::array<char, 96> text{};
    if (nvml.uuid(device, text.data(), 95) != 0) return;
    std::string uuid = text.data();
    uuid.erase(0, uuid.find('-'));
    std::erase(uuid, '-');
    gpus.push_back({device, board, std::move(uuid)});
  };
  unsigned count = 0;
  if (nvml.count(&count) != 0) return gpus;
  for (unsigned index = 0; index < count; ++index) {
    Nvml::Device board = nullptr;
    if (nvml.device(index, &board) != 0) continue;
    add(board, board);
    unsigned places = 0;
    if (nvml.most_instances == nullptr || nvml.instance == nullptr ||
        nvml.most_instances(board, &places) != 0)
      continue;
    for (unsigned place = 0; place < places; ++place) {
      Nvml::Device instance = nullptr;
      if (nvml.instance(board, place, &instance) == 0) add(instance, board);
    }
  }
  return gpus;
}

// The older function gives the mean of the last second on most GPUs since Ampere.
std::optional<unsigned> milliwatts(const Nvml& nvml, Nvml::Device board) {
  Nvml::Field field{.id = Nvml::kInstantMilliwatts};
  if (nvml.fields != nullptr && nvml.fields(board, 1, &field) == 0 && field.result == 0 &&
      field.type == Nvml::kUnsignedType)
    return field.value.as_unsigned;
  unsigned mean = 0;
  return nvml.milliwatts(board, &mean) == 0 ? std::optional(mean) : std::nullopt;
}

std::optional<std::uint64_t> used_bytes(const Nvml& nvml, Nvml::Device device) {
  if (Nvml::Memory2 memory; nvml.memory2 != nullptr && nvml.memory2(device, &memory) == 0)
    return memory.used;
  if (Nvml::Memory memory{}; nvml.memory(device, &memory) == 0) return memory.used;
  return std::nullopt;
}

// What a GPU cannot measure is left out.
void sample(const Nvml& nvml, const Gpu& gpu, const spool::Control& control, OwnStream& own) {
  const auto write = [&](const char* counter, const char* unit, double value) {
    own.write(spool::Type::Sample, counter,
              spool::Sample{spool::ticks_now(control), value, own.name(gpu.uuid), own.name(unit)});
  };
  unsigned value = 0;
  if (nvml.clock(gpu.board, Nvml::kSmClock, &value) == 0) write("SM clock", "MHz", value);
  if (const auto power = milliwatts(nvml, gpu.board)) write("Power", "W", *power / 1000.0);
  if (nvml.temperature(gpu.board, Nvml::kDieSensor, &value) == 0) write("Temperature", "°C", value);
  if (const auto used = used_bytes(nvml, gpu.device))
    write("Memory used", "MiB", static_cast<double>(*used >> 20));
}

}  // namespace

void sample_gpus(const std::stop_token& stop, const spool::Control& control, OwnStream& own) {
  Nvml nvml{};
  if (!nvml.start()) return;
  std::array<char, 81> version{};
  if (nvml.driver_version(version.data(), 80) == 0) own.fact("driver_version", version.data());
  const std::vector<Gpu> gpus = list_gpus(nvml);
  do {
    if (!control.gate.state().is_open()) continue;
    for (const Gpu& gpu : gpus) sample(nvml, gpu, control, own);
  } while (sleep_unless_stopped(stop, kSamplePeriod));
  nvml.shut_down();
}

}  // namespace warpsight::collector

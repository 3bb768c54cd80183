#include "storage/import/nsight/devices.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"

namespace warpsight::nsight {
namespace {

enum Columns { kId, kName, kWarpsPerSm, kFirstProperty };

// In the order of the columns from kFirstProperty on.
constexpr std::array<std::string_view, 11> kProperties = {"totalGlobalMem",
                                                          "computeMajor",
                                                          "computeMinor",
                                                          "numSms",
                                                          "warpSize",
                                                          "maxThreadsPerBlock",
                                                          "regsPerBlock",
                                                          "regsPerMultiprocessor",
                                                          "sharedMemPerBlock",
                                                          "sharedMemPerBlockOptin",
                                                          "sharedMemPerMultiprocessor"};

Rows select_devices(const Tables& tables, std::string_view table) {
  return tables.select(
      table,
      {"id", "name", "maxWarpsPerSm|maxWarpsPerMultiprocessor", "totalMemory|globalMemorySize",
       "computeMajor|computeCapabilityMajor", "computeMinor|computeCapabilityMinor",
       "smCount|numMultiprocessors", "threadsPerWarp|numThreadsPerWarp", "maxThreadsPerBlock",
       "maxRegistersPerBlock", "maxRegistersPerSm|maxRegistersPerMultiprocessor",
       "maxShmemPerBlock|maxSharedMemoryPerBlock", "maxShmemPerBlockOptin",
       "maxShmemPerSm|maxSharedMemoryPerMultiprocessor"});
}

Device device_in(const Rows& row, std::int64_t index, std::string_view name) {
  constexpr std::int64_t kWarpSize = 32;
  Device device{index, std::string(trim(name))};
  std::vector<JsonMember> members = {{"id", std::to_string(index)},
                                     {"name", json_quote(device.name)}};
  int column = kFirstProperty;
  for (const std::string_view key : kProperties) {
    if (const auto value = row.number(column++)) {
      members.push_back({std::string(key), std::to_string(*value)});
    }
  }
  if (const auto warps = row.number(kWarpsPerSm); warps > 0 && warps < 0x10000) {
    members.push_back({"maxThreadsPerMultiprocessor", std::to_string(*warps * kWarpSize)});
  }
  device.properties = json_object(members);
  return device;
}

using Numbering = std::map<std::int64_t, std::int64_t>;

// CUDA's number for each of the machine's GPUs, which is the one that users know. Empty if the
// rows do not agree on one, as when each process is shown a different GPU.
Numbering cuda_numbers(const Tables& tables, std::string_view table) {
  Numbering numbers;
  std::set<std::int64_t> used;
  for (Rows rows = tables.select(table, {"gpuId|id", "cudaId|cuDevice"}); rows.next();) {
    if (!rows.number(0) || !rows.number(1)) return {};
    const auto [entry, is_new] = numbers.emplace(*rows.number(0), *rows.number(1));
    if (entry->second != rows.number(1) || used.insert(entry->second).second != is_new) return {};
  }
  return numbers;
}

void sort_devices(std::vector<Device>& devices) {
  std::ranges::stable_sort(devices, {}, &Device::index);
  const auto same = [](const Device& a, const Device& b) { return a.index == b.index; };
  devices.erase(std::unique(devices.begin(), devices.end(), same), devices.end());
}

}  // namespace

void read_nsys_devices(Recording& recording) {
  constexpr std::string_view kGpus = "TARGET_INFO_GPU";
  constexpr std::string_view kAsProcessesSawThem = "TARGET_INFO_CUDA_DEVICE";
  const Tables& tables = recording.tables();
  const Numbering numbers =
      cuda_numbers(tables, tables.has(kAsProcessesSawThem) ? kAsProcessesSawThem : kGpus);
  if (numbers.empty()) {
    for (Rows rows = tables.select(kAsProcessesSawThem, {"pid", "cudaId", "gpuId"}); rows.next();) {
      if (!rows.number(1) || !rows.number(2)) continue;
      recording.map_device(rows.number_or(0, kUnknown), *rows.number(1), *rows.number(2));
    }
  }
  std::vector<Device>& devices = recording.run().devices;
  for (Rows rows = select_devices(tables, kGpus); rows.next();) {
    const std::int64_t id = rows.number_or(kId, 0);
    if (!numbers.empty() && !numbers.contains(id)) continue;  // Hidden from the program.
    devices.push_back(device_in(rows, numbers.empty() ? id : numbers.at(id), rows.text(kName)));
  }
  sort_devices(devices);
}

void read_nvprof_devices(Recording& recording) {
  std::vector<Device>& devices = recording.run().devices;
  for (Rows rows = select_devices(recording.tables(), "CUPTI_ACTIVITY_KIND_DEVICE"); rows.next();) {
    devices.push_back(device_in(rows, rows.number_or(kId, 0), recording.name(rows.number(kName))));
  }
  sort_devices(devices);
}

}  // namespace warpsight::nsight

#include "storage/import/nsight/devices.h"

#include <map>
#include <set>

#include "base/text.h"

namespace warpsight::nsight {
namespace {

constexpr std::string_view kGpus = "TARGET_INFO_GPU";
constexpr std::string_view kAsProcessesSawThem = "TARGET_INFO_CUDA_DEVICE";

// In the order of select_devices().
enum Columns { kId, kName, kWarpsPerSm, kFirstProperty };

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

DeviceProperties properties_in(const Rows& row) {
  constexpr std::int64_t kWarpSize = 32;
  const MaybeInteger warps = row.number(kWarpsPerSm);
  const auto at = [&row](int place) { return row.number(kFirstProperty + place); };
  return {.memory = at(0),
          .major = at(1),
          .minor = at(2),
          .sms = at(3),
          .warp_size = at(4),
          .threads_per_block = at(5),
          .threads_per_sm = warps > 0 && warps < 0x10000 ? *warps * kWarpSize : MaybeInteger(),
          .registers_per_block = at(6),
          .registers_per_sm = at(7),
          .shared_per_block = at(8),
          .shared_per_block_opt_in = at(9),
          .shared_per_sm = at(10)};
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

}  // namespace

std::map<std::int64_t, std::int64_t> nsys_device_numbers(const Tables& tables) {
  return cuda_numbers(tables, tables.has(kAsProcessesSawThem) ? kAsProcessesSawThem : kGpus);
}

void read_nsys_devices(RunDraft& draft) {
  const Tables& tables = draft.tables();
  const Numbering numbers = nsys_device_numbers(tables);
  if (numbers.empty()) {
    for (Rows rows = tables.select(kAsProcessesSawThem, {"pid", "cudaId", "gpuId"}); rows.next();) {
      if (!rows.number(1) || !rows.number(2)) continue;
      draft.map_device(rows.number_or(0, kNoNumber), *rows.number(1), *rows.number(2));
    }
  }
  for (Rows rows = select_devices(tables, kGpus); rows.next();) {
    const std::int64_t id = rows.number_or(kId, 0);
    if (!numbers.empty() && !numbers.contains(id)) continue;  // Hidden from the program.
    add_device(draft.run(), numbers.empty() ? id : numbers.at(id), trim(rows.bytes(kName)),
               properties_in(rows));
  }
}

void read_nvprof_devices(RunDraft& draft) {
  for (Rows rows = select_devices(draft.tables(), "CUPTI_ACTIVITY_KIND_DEVICE"); rows.next();) {
    add_device(draft.run(), rows.number_or(kId, 0), trim(draft.name(rows.number(kName))),
               properties_in(rows));
  }
}

}  // namespace warpsight::nsight

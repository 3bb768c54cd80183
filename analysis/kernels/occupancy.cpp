#include "analysis/kernels/occupancy.h"

#include <algorithm>

#include "analysis/index/track_names.h"
#include "storage/model/typed_args.h"

namespace warpsight {
namespace {

// No real size comes near this, and products of two stay far from overflow.
constexpr std::int64_t kLargest = std::int64_t{1} << 31;

std::optional<std::int64_t> plausible(std::optional<std::int64_t> value) {
  return value >= 0 && value <= kLargest ? value : std::nullopt;
}

IntegerList plausible_sizes(IntegerList sizes) {
  if (sizes.size() > 3 || !std::ranges::all_of(sizes, [](auto n) { return plausible(n) > 0; }))
    sizes.clear();
  return sizes;
}

double volume(const std::vector<std::int64_t>& sizes) {
  double product = 1;
  for (const std::int64_t size : sizes) product *= static_cast<double>(size);
  return product;
}

std::int64_t round_up(std::int64_t value, std::int64_t step) {
  return (value + step - 1) / step * step;
}

// What no profiler records about a GPU, by compute capability.
struct Architecture {
  std::int64_t major;
  std::int64_t first_minor;
  std::int64_t last_minor;
  std::int64_t blocks_per_sm;
};

constexpr std::array<Architecture, 14> kArchitectures = {{{3, 0, 7, 16},
                                                          {5, 0, 3, 32},
                                                          {6, 0, 2, 32},
                                                          {7, 0, 2, 32},
                                                          {7, 5, 5, 16},
                                                          {8, 0, 0, 32},
                                                          {8, 6, 8, 16},
                                                          {8, 9, 9, 24},
                                                          {9, 0, 0, 32},
                                                          {10, 0, 0, 32},
                                                          {10, 1, 1, 24},
                                                          {10, 3, 3, 32},
                                                          {11, 0, 0, 24},
                                                          {12, 0, 1, 24}}};

const Architecture* architecture_of(const GpuLimits& gpu) {
  for (const Architecture& each : kArchitectures) {
    if (each.major == gpu.major && gpu.minor >= each.first_minor && gpu.minor <= each.last_minor)
      return &each;
  }
  return nullptr;
}

// A block may have 64 Ki registers, but half of that on the first three generations of Tegra.
std::int64_t registers_of_a_block(const GpuLimits& gpu) {
  const std::int64_t capability = 10 * gpu.major + gpu.minor;
  const bool has_half = capability == 32 || capability == 53 || capability == 62;
  return std::min<std::int64_t>(gpu.registers_per_sm, has_half ? 32'768 : 65'536);
}

// An SM's registers are split among its warp schedulers, and a warp takes them from one of those in
// units of 256.
std::optional<std::int64_t> blocks_by_registers(const GpuLimits& gpu, std::int64_t registers,
                                                std::int64_t warps) {
  if (registers == 0) return std::nullopt;
  const std::int64_t per_warp = round_up(registers * gpu.warp_size, 256);
  // P100 has two schedulers, but runs only what fits the four of the rest of its family.
  const bool fits = registers <= (gpu.major < 7 ? 255 : 256) &&
                    per_warp * round_up(warps, 4) <= gpu.registers_per_block;
  const auto blocks_with = [&](std::int64_t schedulers) {
    return gpu.registers_per_sm / schedulers / per_warp * schedulers / warps;
  };
  if (!fits || blocks_with(4) == 0) return 0;
  return blocks_with(gpu.major == 6 && gpu.minor == 0 ? 2 : 4);
}

std::optional<std::int64_t> blocks_by_shared_memory(const GpuLimits& gpu, std::int64_t bytes) {
  // From Ampere on, the driver keeps 1 KiB of each block for itself.
  const std::int64_t reserved = gpu.major >= 8 ? 1024 : 0;
  const std::int64_t taken = round_up(bytes + reserved, gpu.major >= 8 ? 128 : 256);
  if (taken == 0) return std::nullopt;
  return taken > gpu.shared_per_block + reserved ? 0 : gpu.shared_per_sm / taken;
}

}  // namespace

GpuLimits gpu_limits(const Run& run, ProcessId gpu) {
  const auto device = std::ranges::find_if(run.devices, [&](const Device& each) {
    return each.index == run.timeline->processes[index_of(gpu)].device;
  });
  const bool is_amd = device_model(run, run.timeline->processes[index_of(gpu)]).starts_with("AMD");
  if (device == run.devices.end()) return {.is_amd = is_amd};
  const auto given = parse_args<DeviceProperties>(device->properties);
  const auto number = [](MaybeInteger value) { return plausible(value).value_or(0); };
  GpuLimits limits{number(given.major),
                   number(given.minor),
                   number(given.sms),
                   number(given.warp_size),
                   number(given.threads_per_block),
                   number(given.threads_per_sm),
                   number(given.registers_per_block),
                   number(given.registers_per_sm),
                   number(given.shared_per_block_opt_in),
                   number(given.shared_per_sm)};
  // Where the opt-in is not recorded, it is all of the SM's that the driver leaves.
  if (limits.shared_per_block == 0) {
    limits.shared_per_block = limits.major < 7
                                  ? number(given.shared_per_block)
                                  : limits.shared_per_sm - (limits.major >= 8 ? 1024 : 0);
  }
  if (limits.registers_per_block == 0) limits.registers_per_block = registers_of_a_block(limits);
  limits.is_amd = limits.warp_size == 64 || is_amd;
  return limits;
}

LaunchShape launch_shape(const Timeline& timeline, EventId kernel) {
  const auto launch = read_args<LaunchArgs>(timeline, kernel);
  return {plausible_sizes(launch.grid), plausible_sizes(launch.block), plausible(launch.registers),
          plausible(launch.shared_memory), plausible(launch.sms)};
}

std::string_view resource_name(Resource resource) {
  constexpr std::array<std::string_view, kResources.size()> kNames = {
      "warps", "registers", "shared memory", "blocks per SM"};
  return kNames[index_of(resource)];
}

std::string Occupancy::limited_by() const {
  std::string names;
  for (const Resource resource : kResources) {
    if (blocks_by[index_of(resource)] == blocks_per_sm)
      names.append(names.empty() ? "" : ", ").append(resource_name(resource));
  }
  return names;
}

std::string_view why_no_occupancy(const GpuLimits& gpu, const LaunchShape& launch) {
  if (gpu.is_amd) return "it is worked out for NVIDIA GPUs only";
  if (launch.block.empty()) return "the source does not record the block size";
  if (!launch.registers || !launch.shared_memory)
    return "the source does not record registers and shared memory";
  if (gpu.warp_size != 32 ||
      std::min({gpu.sms, gpu.threads_per_block, gpu.threads_per_sm / 32, gpu.registers_per_block,
                gpu.registers_per_sm, gpu.shared_per_block, gpu.shared_per_sm}) <= 0)
    return "the source does not record the GPU's limits";
  if (architecture_of(gpu) == nullptr) return "Warpsight does not know this compute capability";
  return {};
}

std::optional<Occupancy> occupancy_of(const GpuLimits& gpu, const LaunchShape& launch) {
  if (!why_no_occupancy(gpu, launch).empty()) return std::nullopt;
  const auto threads = static_cast<std::int64_t>(std::min(volume(launch.block), 1e12));
  const std::int64_t warps = round_up(threads, gpu.warp_size) / gpu.warp_size;
  const std::int64_t warps_per_sm = gpu.threads_per_sm / gpu.warp_size;
  Occupancy result{
      {threads > gpu.threads_per_block ? 0 : warps_per_sm / warps,
       blocks_by_registers(gpu, *launch.registers, warps),
       blocks_by_shared_memory(gpu, *launch.shared_memory), architecture_of(gpu)->blocks_per_sm},
      kLargest};
  for (const auto& blocks : result.blocks_by)
    result.blocks_per_sm = std::min(result.blocks_per_sm, blocks.value_or(kLargest));
  result.theoretical =
      static_cast<double>(result.blocks_per_sm * warps) / static_cast<double>(warps_per_sm);
  if (const auto blocks = grid_per_sm(gpu, launch); blocks && result.blocks_per_sm > 0)
    result.waves = *blocks / static_cast<double>(result.blocks_per_sm);
  return result;
}

std::optional<double> grid_per_sm(const GpuLimits& gpu, const LaunchShape& launch) {
  if (launch.grid.empty() || gpu.sms <= 0) return std::nullopt;
  return volume(launch.grid) / static_cast<double>(launch.sms > 0 ? *launch.sms : gpu.sms);
}

}  // namespace warpsight

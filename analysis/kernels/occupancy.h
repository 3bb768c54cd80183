#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "storage/model/run.h"

// How much of a GPU a launch can use. A test checks it against CUDA's own calculator.
namespace warpsight {

// What the source says of a GPU, with 0 for what it does not say.
struct GpuLimits {
  std::int64_t major = 0;
  std::int64_t minor = 0;
  std::int64_t sms = 0;
  std::int64_t warp_size = 0;
  std::int64_t threads_per_block = 0;
  std::int64_t threads_per_sm = 0;
  std::int64_t registers_per_block = 0;
  std::int64_t registers_per_sm = 0;
  std::int64_t shared_per_block = 0;  // With the kernel's opt-in, where the GPU has one.
  std::int64_t shared_per_sm = 0;
  bool is_amd = false;
};

GpuLimits gpu_limits(const Run& run, ProcessId gpu);

// The arguments of a launch that decide its occupancy, without values that cannot be real.
struct LaunchShape {
  std::vector<std::int64_t> grid;
  std::vector<std::int64_t> block;
  std::optional<std::int64_t> registers;      // Of a thread.
  std::optional<std::int64_t> shared_memory;  // Of a block, static and dynamic together.
  std::optional<std::int64_t> sms;            // If its context has only some of the GPU's.

  auto operator<=>(const LaunchShape&) const = default;
};

LaunchShape launch_shape(const Timeline& timeline, EventId kernel);

enum class Resource : std::uint8_t { Warps, Registers, SharedMemory, Blocks };
inline constexpr std::array kResources = {Resource::Warps, Resource::Registers,
                                          Resource::SharedMemory, Resource::Blocks};
std::string_view resource_name(Resource resource);

struct Occupancy {
  // How many blocks each resource lets an SM hold at once. Empty if the kernel takes none of it.
  std::array<std::optional<std::int64_t>, kResources.size()> blocks_by;
  std::int64_t blocks_per_sm = 0;  // The least of those.
  double theoretical = 0;          // Resident warps over the most that an SM holds.
  std::optional<double> waves;     // The grid over the blocks that the whole GPU holds at once.

  // "registers, shared memory"
  std::string limited_by() const;
};

// Empty if why_no_occupancy() has a reason.
std::optional<Occupancy> occupancy_of(const GpuLimits& gpu, const LaunchShape& launch);
// What is missing, as the end of a sentence, or nothing.
std::string_view why_no_occupancy(const GpuLimits& gpu, const LaunchShape& launch);

// Blocks over SMs. It needs only the grid, so it is known more often.
std::optional<double> grid_per_sm(const GpuLimits& gpu, const LaunchShape& launch);

}  // namespace warpsight

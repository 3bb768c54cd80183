#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace warpsight {

// What an event or a table row is.
enum class Kind : std::uint8_t {
  Kernel,
  Memcpy,
  Memset,
  Api,       // A CUDA or HIP runtime or driver call.
  Op,        // A framework operator.
  Range,     // record_function or NVTX, on the host.
  GpuRange,  // A range projected onto the GPU. It spans gaps, so it is not GPU work.
  Python,
  Sync,      // A GPU-side synchronisation marker.
  Overhead,  // The profiler's or the driver's own work.
  Other,
};

inline constexpr std::array kKinds = {Kind::Kernel, Kind::Memcpy,   Kind::Memset,   Kind::Api,
                                      Kind::Op,     Kind::Range,    Kind::GpuRange, Kind::Python,
                                      Kind::Sync,   Kind::Overhead, Kind::Other};

// The name in JSON, SQL and on the command line.
constexpr std::string_view kind_name(Kind kind) {
  constexpr std::array<std::string_view, kKinds.size()> names = {
      "kernel",    "memcpy", "memset", "api",      "op",   "range",
      "gpu_range", "python", "sync",   "overhead", "other"};
  return names[static_cast<std::size_t>(kind)];
}

constexpr std::optional<Kind> kind_named(std::string_view name) {
  for (const Kind kind : kKinds) {
    if (kind_name(kind) == name) return kind;
  }
  return std::nullopt;
}

// Whether GPU work that is launched inside such an event is charged to it.
constexpr bool owns_work(Kind kind) {
  return kind == Kind::Op || kind == Kind::Range;
}
constexpr bool is_gpu_work(Kind kind) {
  return kind == Kind::Kernel || kind == Kind::Memcpy || kind == Kind::Memset;
}

}  // namespace warpsight

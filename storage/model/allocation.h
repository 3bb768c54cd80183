#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "storage/model/ids.h"

namespace warpsight {

enum class AllocationType : std::uint8_t {
  Block,    // What the program asked for.
  Segment,  // What a caching allocator reserved, to cut blocks from.
  // The last two are moments: they are allocated and freed at the same time.
  Failure,     // A request that could not be met.
  DeviceFree,  // What the driver had left at a failure.
};

inline constexpr std::array<std::string_view, 4> kAllocationTypeNames = {"block", "segment",
                                                                         "failure", "device_free"};

inline std::optional<AllocationType> allocation_type_named(std::string_view name) {
  const auto* found = std::ranges::find(kAllocationTypeNames, name);
  if (found == kAllocationTypeNames.end()) return std::nullopt;
  return static_cast<AllocationType>(found - kAllocationTypeNames.begin());
}

// A piece of memory, from its allocation to its release.
struct Allocation {
  static constexpr std::int32_t kHost = -1;

  std::int32_t device = kHost;  // The `index` of a Device.
  ThreadId thread{};            // The one that asked for it.
  std::uint64_t address = 0;    // 0 if the source gives none, or only a total.
  std::int64_t bytes = 0;
  MaybeNanos allocated;   // Empty if that was before the trace began.
  MaybeNanos freed;       // Empty if it outlived the trace.
  EventId op = kNoEvent;  // The innermost op or range of the thread when it was allocated.
  CallSiteId call_site = kNoCallSite;
  AllocationType type = AllocationType::Block;

  bool is_alive_in(Interval window) const {
    return (!allocated || *allocated < window.end) && (!freed || *freed >= window.begin);
  }
  bool operator==(const Allocation&) const = default;
};

}  // namespace warpsight

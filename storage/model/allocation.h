#pragma once

#include <cstdint>

#include "storage/model/ids.h"

namespace warpsight {

// A block of memory, from its allocation to its release.
struct Allocation {
  static constexpr std::int32_t kHost = -1;

  std::int32_t device = kHost;  // The `index` of a Device.
  ThreadId thread{};            // The one that asked for it.
  std::uint64_t address = 0;
  std::int64_t bytes = 0;
  MaybeNanos allocated;   // Empty if that was before the trace began.
  MaybeNanos freed;       // Empty if it outlived the trace.
  EventId op = kNoEvent;  // The innermost op or range of the thread when it was allocated.
  CallSiteId call_site = kNoCallSite;

  bool is_alive_in(Interval window) const {
    return (!allocated || *allocated < window.end) && (!freed || *freed >= window.begin);
  }
  bool operator==(const Allocation&) const = default;
};

}  // namespace warpsight

#pragma once

#include "storage/model/ids.h"

namespace warpsight {

// Where a thread was at one moment, as a sampling profiler found it.
struct StackSample {
  Nanos time = 0;
  Nanos weight = 0;  // The length of time that it stands for.
  ThreadId thread{};
  CallSiteId call_site = kNoCallSite;
  bool is_waiting = false;  // Asleep or blocked, and so not on a CPU.

  bool operator==(const StackSample&) const = default;
};

}  // namespace warpsight

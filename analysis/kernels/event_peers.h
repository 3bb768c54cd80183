#pragma once

#include <optional>
#include <stop_token>
#include <vector>

#include "analysis/index/histogram.h"
#include "analysis/kernels/kernel_profile.h"
#include "analysis/kernels/launch_index.h"

namespace warpsight {

// An event among all of its name.
struct EventPeers {
  RunPtr run;
  EventId event = kNoEvent;
  std::vector<EventId> all;
  Histogram histogram;
  EventId previous = kNoEvent;
  EventId next = kNoEvent;
  EventId longest = kNoEvent;
  std::vector<EventId> longest_in_bin;
  // For a kernel.
  std::optional<KernelVariant> launch;
  std::vector<KernelVariant> shapes;
};

// `event` is of the run of `launches`. Linear in the run's events.
EventPeers peers_of(LazyLaunchIndex& launches, EventId event, const std::stop_token& stop);

}  // namespace warpsight

#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <unordered_map>
#include <vector>

#include "analysis/kernels/occupancy.h"

namespace warpsight {

// The facts about each launch that take a pass over all of a run's GPU work. It never changes.
class LaunchIndex {
 public:
  // The matrix product, convolution or attention that a kernel works for.
  struct Operation {
    EventId op = kNoEvent;
    std::optional<double> flops;
    Nanos gpu_time = 0;  // Of all the kernels under the op.
    EventId longest = kNoEvent;
  };

  // `run` must have a timeline.
  LaunchIndex(RunPtr run, const std::stop_token& stop = {});

  const Timeline& timeline() const { return *run_->timeline; }
  // In time order.
  std::span<const EventId> launches_of(std::string_view kernel) const;
  ProcessId gpu_of(EventId launch) const;
  const GpuLimits& limits(ProcessId gpu) const { return limits_.at(gpu); }
  // Null if the launch works for no Operation.
  const Operation* operation_of(EventId launch) const;
  // Empty for a GPU that is not NVIDIA's.
  std::string ncu_command_for(EventId launch) const;

 private:
  void number_launches(std::vector<EventId> launches, const std::stop_token& stop);

  RunPtr run_;
  std::vector<EventId> by_name_;  // By name, then by time.
  std::unordered_map<ProcessId, GpuLimits> limits_;
  std::unordered_map<EventId, Operation> operations_;
  // By event, from the first GPU work on.
  struct Launch {
    EventId operation = kNoEvent;
    std::uint32_t earlier = 0;  // Launches of the same function on the same GPU.
  };
  std::size_t first_ = 0;
  std::vector<Launch> launches_;
};

// Builds the index of a run when it is first asked for, on whichever thread asks.
class LazyLaunchIndex {
 public:
  explicit LazyLaunchIndex(RunPtr run) : run_(std::move(run)) {}

  // Null if the run has no timeline.
  const LaunchIndex* get(const std::stop_token& stop = {});
  const RunPtr& run() const { return run_; }

 private:
  RunPtr run_;
  std::mutex mutex_;
  std::unique_ptr<const LaunchIndex> index_;
};

}  // namespace warpsight

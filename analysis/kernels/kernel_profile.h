#pragma once

#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "analysis/index/histogram.h"
#include "analysis/kernels/event_facts.h"
#include "analysis/kernels/launch_index.h"
#include "analysis/tables/op_table.h"
#include "base/statistics.h"

// All that a run says about one kernel. docs/reference/kernels.md defines the figures.
namespace warpsight {

// Some of a kernel's launches.
struct LaunchGroup {
  std::vector<EventId> events;  // In time order.
  Nanos time = 0;
  Spread durations;
  EventId typical = kNoEvent;  // The one of median duration.
};

// The launches with one grid, block and input shape on one GPU.
struct KernelVariant : LaunchGroup {
  std::string gpu;
  GpuLimits limits;
  LaunchShape shape;
  std::string input_shapes;
  std::optional<Occupancy> occupancy;
  // The FLOPs of the op that the kernel works for, over the time of all that op's kernels.
  std::optional<double> flop_rate;
  std::string_view why_no_flop_rate;
  std::string ncu_command;  // For the typical launch.
};

// The launches from one place in the program.
struct KernelCaller : LaunchGroup {
  std::vector<std::string> ops;           // Outermost first, down to the launch call.
  std::vector<std::string> python_stack;  // Innermost first.
};

struct KernelProfile {
  OpRow row;
  std::string_view kernel_class;
  std::optional<double> gpu_share;
  // The rest is empty for a printed table.
  LaunchGroup launches;
  Histogram histogram;
  Spread wait;                          // From the end of the launch call to the start.
  std::vector<KernelVariant> variants;  // The most time first.
  std::vector<KernelCaller> callers;    // The most time first.
  std::string ncu_command;              // For the first variant. Empty if ncu cannot profile it.
};

// `row` is a kernel's, of an ungrouped table with this window. `index` is null for a printed table.
KernelProfile kernel_profile(const OpRow& row, MaybeNanos gpu_time, const LaunchIndex* index,
                             const std::optional<TimeWindow>& window = {},
                             const std::stop_token& stop = {});

// The variants among some launches of one kernel.
std::vector<KernelVariant> variants_of(const LaunchIndex& index, std::span<const EventId> launches,
                                       const std::stop_token& stop = {});

}  // namespace warpsight

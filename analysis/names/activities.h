#pragma once

#include <cstdint>
#include <string_view>

#include "storage/model/kind.h"

// What the name of a host event says that its thread was doing. It also serves printed tables.
namespace warpsight {

enum class Activity : std::uint8_t {
  None,
  DataLoading,
  Compiling,  // Or loading code, or creating a context.
  Profiler,
  Synchronising,
  Allocating,  // Or freeing, in the driver.
  Launching,   // A kernel or a graph.
  BeginningCapture,
  EndingCapture,
};

Activity activity_named(std::string_view name, Kind kind);
bool is_graph_launch(std::string_view call);
bool is_pageable_copy(std::string_view name, Kind kind);
// Whether the call that launched a copy returns only once the copy is done.
bool blocks_the_host(std::string_view call, std::string_view copy);
// Whether an op or a call does nothing but wait for a device: a sync, or the reading of a result.
bool only_waits_for_device(std::string_view name);
// Whether a call may take long for no fault of its own, because it waits for the GPU.
bool may_wait_for_gpu(std::string_view call);

}  // namespace warpsight

#pragma once

#include <string_view>
#include <vector>

#include "storage/model/run_builder.h"

// What the writers of Chrome JSON mean by it: PyTorch of every generation, JAX and rocprof.
namespace warpsight::chrome {

Kind kind_of_category(std::string_view category);

// Kineto's span around the whole recording, and the marks at its ends.
bool is_profiler_mark(std::string_view category, std::string_view name);

// Kineto draws an arrow from each launch to its work. Correlation ids say the same, and more
// exactly.
inline bool restates_correlation(std::string_view category, std::string_view name) {
  return category == "ac2g" || category == "async_cpu_to_gpu" || category == "async_gpu" ||
         (category == "async" && name == "launch");
}

// Once all events are in: reads the top-level members, and the kinds that follow from the names
// of processes.
void apply_dialect(RunBuilder& builder, std::vector<JsonMember> top_level);

}  // namespace warpsight::chrome

#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "storage/build/run_builder.h"

// What the writers of Chrome JSON mean by it: PyTorch of every generation, JAX, rocprof and others.
namespace warpsight::chrome {

// These link launches only once all events are in, so a part of them cannot be loaded alone.
inline constexpr std::string_view kAscendFormat = "ascend-trace";
inline constexpr std::string_view kOnnxRuntimeFormat = "onnxruntime-trace";

Kind kind_of_category(std::string_view category, std::string_view name);

// Kineto's span around the whole recording, and the marks at its ends.
bool is_profiler_mark(std::string_view category, std::string_view name);

// PyTorch's exporters other than Kineto give the kinds of a copy or memset only in its arguments.
inline bool lacks_kinds(std::string_view name, Kind kind) {
  return (kind == Kind::Memcpy && name == "Memcpy") || (kind == Kind::Memset && name == "Memset");
}
// Kineto's name for such an event, or nothing if the arguments do not have its kinds either.
std::optional<std::string> name_with_kinds(Kind kind, const std::vector<JsonMember>& arguments);

// Kineto draws an arrow from each launch to its work. Correlation ids say the same, and more
// exactly.
inline bool restates_correlation(std::string_view category, std::string_view name) {
  return category == "ac2g" || category == "async_cpu_to_gpu" || category == "async_gpu" ||
         (category == "async" && name == "launch");
}

// Takes the base time, the rank and the devices from a trace's top-level members, and keeps the
// others as metadata.
void read_top_level(RunBuilder& builder, std::vector<JsonMember> top_level);

// Once all events are in: reads the top-level members, and the kinds that follow from the names
// of processes.
void apply_dialect(RunBuilder& builder, std::vector<JsonMember> top_level);

}  // namespace warpsight::chrome

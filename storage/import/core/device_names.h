#pragma once

#include <optional>
#include <string_view>

#include "storage/model/kind.h"

// What the names of device work mean, where several formats share them.
namespace warpsight {

// The kind of an event that is known to be on a stream.
Kind gpu_work_named(std::string_view name);

// The kind of an event on a line of one of XLA's devices, such as "/device:GPU:0". Most lines
// ("XLA Modules", "Steps", ...) are derived from the one with the work, and repeat its time.
Kind xla_device_kind(std::string_view device, std::string_view line, std::string_view name);

// Without the ending that ROCm gives the symbol of a kernel's descriptor.
std::string_view without_descriptor_suffix(std::string_view kernel);

// The first number after `prefix`: 3 for "GPU:" in "/device:GPU:3".
std::optional<std::int64_t> number_after(std::string_view text, std::string_view prefix);

}  // namespace warpsight

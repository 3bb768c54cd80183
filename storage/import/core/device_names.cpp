#include "storage/import/core/device_names.h"

#include "base/text.h"

namespace warpsight {

Kind gpu_work_named(std::string_view name) {
  if (name.starts_with("Memcpy") || name.starts_with("CopyHostTo") ||
      name.starts_with("CopyDeviceTo"))
    return Kind::Memcpy;
  if (name.starts_with("Memset") || name == "FillBuffer") return Kind::Memset;
  if (name == "Marker" || name == "<barrier packet>") return Kind::Sync;
  return Kind::Kernel;
}

Kind xla_device_kind(std::string_view device, std::string_view line, std::string_view name) {
  if (contains(device, "/device:GPU"))
    return line.starts_with("Stream") ? gpu_work_named(name) : Kind::GpuRange;
  // A TPU has no streams. Its ops are the work, but for those that only hold others or wait.
  if (line != "XLA Ops") return Kind::GpuRange;
  if (name.starts_with('%')) name.remove_prefix(1);
  const std::string_view op = name.substr(0, name.find_first_of(". "));
  if (op == "while" || op == "conditional" || op == "cond" || op == "call") return Kind::GpuRange;
  return op == "copy-done" || op == "slice-done" ? Kind::Sync : Kind::Kernel;
}

std::string_view without_descriptor_suffix(std::string_view kernel) {
  for (const std::string_view suffix : {" [clone .kd]", " (.kd)", ".kd"}) {
    if (kernel.ends_with(suffix)) kernel.remove_suffix(suffix.size());
  }
  return kernel;
}

std::optional<std::int64_t> number_after(std::string_view text, std::string_view prefix) {
  const std::size_t at = text.find(prefix);
  if (at == std::string_view::npos) return std::nullopt;
  text = trim(text.substr(at + prefix.size()));
  return parse_integer(text.substr(0, text.find_first_not_of("0123456789")));
}

}  // namespace warpsight

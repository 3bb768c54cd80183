#include "storage/build/cupti_names.h"

#include <algorithm>
#include <initializer_list>

#include "base/text.h"

namespace warpsight::cupti {
namespace {

// The name with that number, counting from 1.
std::string nth(std::int64_t number, std::initializer_list<const char*> names,
                const char* otherwise) {
  return number >= 1 && number <= std::ssize(names) ? names.begin()[number - 1] : otherwise;
}

constexpr std::int64_t kLastMemoryKind = 7;

std::string direction_name(std::int64_t kind) {
  return nth(kind,
             {"HtoD", "DtoH", "HtoA", "AtoH", "AtoA", "AtoD", "DtoA", "DtoD", "HtoH", "PtoP",
              "HtoD", "DtoH", "DtoD"},
             "Unknown");
}

std::string memory_name(std::int64_t kind) {
  return nth(
      kind, {"Pageable", "Pinned", "Device", "Array", "Managed", "Device Static", "Managed Static"},
      "Unknown");
}

std::int64_t number_named(std::string_view name, std::string (*name_of)(std::int64_t),
                          std::int64_t last) {
  std::string wanted = to_lower(name);
  std::ranges::replace(wanted, '_', ' ');
  for (std::int64_t number = 1; number <= last; ++number) {
    if (wanted == to_lower(name_of(number)) || parse_scaled(name, 0) == number) return number;
  }
  return 0;
}

}  // namespace

std::string memcpy_name(std::int64_t copy_kind, std::int64_t source, std::int64_t destination) {
  const bool is_unified = copy_kind >= kUnifiedHostToDevice && copy_kind <= kUnifiedDeviceToDevice;
  const std::string memory =
      is_unified ? "Unified Memory" : memory_name(source) + " -> " + memory_name(destination);
  return "Memcpy " + direction_name(copy_kind) + " (" + memory + ')';
}

std::string memset_name(std::int64_t memory_kind) {
  return "Memset (" + memory_name(memory_kind) + ')';
}

std::int64_t copy_kind_named(std::string_view name) {
  return number_named(name, direction_name, kPeerToPeer);
}

std::int64_t memory_kind_named(std::string_view name) {
  return number_named(name, memory_name, kLastMemoryKind);
}

std::string sync_name(std::int64_t type) {
  return nth(type, {"Event Sync", "Stream Wait Event", "Stream Sync", "Context Sync"},
             "Unknown Sync");
}

std::string overhead_name(std::int64_t kind) {
  if (kind == 1) return "Driver Compiler";
  return nth(kind >> 16,
             {"Buffer Flush", "Instrumentation", "Resource", "Runtime Triggered Module Loading",
              "Lazy Function Loading", "Command Buffer Full", "Activity Buffer Request",
              "UVM Activity Init"},
             "Unknown");
}

std::string_view plain_call_name(std::string_view name) {
  while (true) {
    const std::size_t last = name.rfind('_');
    if (last == std::string_view::npos || last == 0) return name;
    const std::string_view word = name.substr(last + 1);
    const bool is_version = word.starts_with('v') && parse_integer(word.substr(1));
    if (!is_version && word != "ptsz" && word != "ptds") return name;
    name = name.substr(0, last);
  }
}

}  // namespace warpsight::cupti

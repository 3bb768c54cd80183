#include "analysis/names/short_name.h"

namespace warpsight {

std::string demangle(std::string_view name) {
  return std::string(name);
}

std::string short_name(std::string_view name, Kind /*kind*/) {
  return demangle(name);
}

std::vector<std::string> short_names(std::span<const NameOfKind> names) {
  std::vector<std::string> result;
  for (const NameOfKind& entry : names) result.push_back(short_name(entry.name, entry.kind));
  return result;
}

}  // namespace warpsight

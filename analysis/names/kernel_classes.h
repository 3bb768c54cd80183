#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "analysis/tables/op_table.h"

namespace warpsight {

// What GPU work is for, as far as its name tells: "Matrix multiply", "Attention", ...
std::string_view kernel_class(std::string_view name, Kind kind);
// The short name has lost the parameter types, which mislead; a cut name may need them all.
std::string_view kernel_class(std::string_view short_name, std::string_view name, Kind kind);

struct ClassTime {
  std::string_view name;
  Nanos time = 0;
  std::optional<std::int64_t> calls;
};

// Largest first.
std::vector<ClassTime> time_by_class(const OpTable& table);

}  // namespace warpsight

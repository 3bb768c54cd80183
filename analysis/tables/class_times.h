#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "analysis/names/kernel_classes.h"
#include "analysis/tables/op_table.h"

// The GPU time of an op table, by class of kernel.
namespace warpsight {

struct ClassTime {
  std::string_view name;
  Nanos time = 0;
  std::optional<std::int64_t> calls;
};

// The classes of a table's GPU work, largest first. Each launch counts in the class that it has
// under its own op.
std::vector<ClassTime> time_by_class(const OpTable& table);
// The class that has most of the time of a row of GPU work.
std::string_view main_class(const OpRow& row);

}  // namespace warpsight

#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "storage/model/ids.h"
#include "storage/model/kind.h"

namespace warpsight {

// What decides a row's place in an op table. Rows are large, so these are sorted in their stead.
struct RowRank {
  struct Times {
    Nanos gpu_self = 0;
    Nanos cpu_self = 0;
    Nanos gpu_total = 0;
    Nanos cpu_total = 0;
  };

  RowRank(std::size_t position, Kind of_kind, Times times, std::string_view row_name,
          std::string_view row_group);

  std::array<Nanos, 5> sizes;
  std::string_view name;
  std::string_view group;
  std::uint32_t row;
  Kind kind;
};

// The rows by self GPU time, then by self CPU time, the largest first.
std::vector<std::uint32_t> largest_first(std::vector<RowRank> ranks);

}  // namespace warpsight

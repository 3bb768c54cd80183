#include "analysis/tables/row_order.h"

#include <algorithm>
#include <tuple>

#include "base/parallel.h"

namespace warpsight {

// A printed GPU-side range has its whole span as "self" time, which must not head the table.
RowRank::RowRank(std::size_t position, Kind of_kind, Times times, std::string_view row_name,
                 std::string_view row_group)
    : sizes{of_kind == Kind::GpuRange ? 0 : times.gpu_self,
            of_kind == Kind::Python ? 0 : times.cpu_self, times.gpu_total, times.cpu_self,
            times.cpu_total},
      name(row_name),
      group(row_group),
      row(static_cast<std::uint32_t>(position)),
      kind(of_kind) {}

std::vector<std::uint32_t> largest_first(std::vector<RowRank> ranks) {
  const auto before = [](const RowRank& a, const RowRank& b) {
    return std::tie(b.sizes, a.name, a.kind, a.group, a.row) <
           std::tie(a.sizes, b.name, b.kind, b.group, b.row);
  };
  const auto middle = ranks.begin() + std::ssize(ranks) / 2;
  parallel_for(2, [&](std::size_t half) {
    std::sort(half == 0 ? ranks.begin() : middle, half == 0 ? middle : ranks.end(), before);
  });
  std::vector<std::uint32_t> order;
  order.reserve(ranks.size());
  for (auto left = ranks.begin(), right = middle; order.size() < ranks.size();) {
    const bool takes_left = right == ranks.end() || (left != middle && before(*left, *right));
    order.push_back((takes_left ? left++ : right++)->row);
  }
  return order;
}

}  // namespace warpsight

#include "analysis/ranks/missing_ranks.h"

#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analysis/ranks/job.h"
#include "base/units.h"

namespace warpsight {

std::string missing_ranks(const std::vector<const Run*>& job) {
  constexpr std::size_t kMostListed = 6;
  std::set<std::int64_t> ranks;
  for (const Run* run : job) {
    if (run->rank >= 0 && run->rank < INT32_MAX) ranks.insert(*run->rank);
  }
  if (ranks.empty()) return {};
  const std::int64_t open = std::ssize(ranks);
  const std::optional<std::int64_t> given = world_size(*job[0]);
  const std::int64_t size = std::max(given.value_or(0), *ranks.rbegin() + 1);
  if (size == open) return {};
  ranks.insert(size);
  std::vector<std::string> gaps;
  std::int64_t next = 0;
  for (const std::int64_t rank : ranks) {
    if (rank == next + 1) gaps.push_back(std::to_string(next));
    if (rank > next + 1) gaps.push_back(fmt::format("{} to {}", next, rank - 1));
    next = rank + 1;
  }
  if (gaps.size() > kMostListed) {
    gaps.resize(kMostListed);
    gaps.back() = "…";
  }
  return fmt::format("only {} of its {}{} ranks {} open, and {} {} {} missing", format_count(open),
                     format_count(size), given == size ? "" : " or more", open == 1 ? "is" : "are",
                     size - open == 1 ? "rank" : "ranks", fmt::join(gaps, ", "),
                     size - open == 1 ? "is" : "are");
}

}  // namespace warpsight

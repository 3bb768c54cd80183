#include "analysis/memory/memory_bands.h"

#include <algorithm>
#include <numeric>
#include <tuple>

namespace warpsight {

MemoryBands::MemoryBands(const MemoryPool& pool, MemoryGrouping by) : pool_(&pool), grouping_(by) {
  choose_bands();
  Checkpoint now;
  for (std::size_t i = 0; i <= pool.changes.size(); ++i) {
    if (i % kStride == 0) {
      checkpoints_.push_back(now);
      highest_.push_back(0);
    }
    if (i == pool.changes.size()) break;
    const MemoryPool::Change& change = pool.changes[i];
    if (i % kStride == 0) times_.push_back(change.time);
    now.bytes[band_of_source_[change.source]] += change.bytes;
    now.total += change.bytes;
    highest_.back() = std::max(highest_.back(), now.total);
  }
}

void MemoryBands::choose_bands() {
  struct Group {
    std::int64_t level = 0;
    std::int64_t highest = 0;
    std::int64_t at_peak = 0;
    std::int64_t freed = 0;
    MemoryKind kind = MemoryKind::Unknown;
  };
  const MemoryPool::Groups& groups = pool_->groups(grouping_);
  std::vector<Group> all(groups.names.size());
  for (const MemoryPool::Change& change : pool_->changes) {
    Group& group = all[groups.of_source[change.source]];
    group.level += change.bytes;
    group.highest = std::max(group.highest, group.level);
    group.freed -= std::min<std::int64_t>(change.bytes, 0);
    if (change.time <= pool_->peak_time) group.at_peak = group.level;
  }
  for (std::size_t i = 0; i < pool_->sources.size(); ++i)
    all[groups.of_source[i]].kind = pool_->sources[i].kind;

  std::vector<std::uint32_t> chosen(all.size());
  std::iota(chosen.begin(), chosen.end(), 0U);
  std::erase_if(chosen, [&](std::uint32_t i) { return all[i].highest == 0; });
  std::ranges::stable_sort(chosen, std::greater(),
                           [&](std::uint32_t i) { return all[i].at_peak + all[i].highest; });
  const bool has_rest = chosen.size() > kMostBands;
  if (has_rest) chosen.resize(kMostBands - 1);
  // A band that comes and goes would make all those above it jump.
  std::ranges::stable_sort(chosen, {}, [&](std::uint32_t i) {
    return std::tuple(grouping_ == MemoryGrouping::Kind ? all[i].kind : MemoryKind::Unknown,
                      all[i].freed / all[i].highest, all[i].kind != MemoryKind::Unknown);
  });
  std::vector<std::uint8_t> band_of_group(all.size(), has_rest ? kMostBands - 1 : 0);
  for (const std::uint32_t group : chosen) {
    band_of_group[group] = static_cast<std::uint8_t>(bands_.size());
    bands_.push_back({groups.names[group], group, all[group].kind});
  }
  if (has_rest) bands_.push_back({"all others"});
  for (const std::uint32_t group : groups.of_source)
    band_of_source_.push_back(band_of_group[group]);
}

MemoryBands::State MemoryBands::after(std::size_t changes) const {
  const Checkpoint& start = checkpoints_[changes / kStride];
  State state{0, start.total, start.bytes};
  for (std::size_t i = changes / kStride * kStride; i < changes; ++i) {
    const MemoryPool::Change& change = pool_->changes[i];
    state.bytes[band_of_source_[change.source]] += change.bytes;
    state.total += change.bytes;
  }
  return state;
}

MemoryBands::State MemoryBands::highest_in(Interval time) const {
  const std::vector<MemoryPool::Change>& changes = pool_->changes;
  const auto count_up_to = [&](Nanos moment) -> std::size_t {
    const auto begun =
        static_cast<std::size_t>(std::ranges::upper_bound(times_, moment) - times_.begin());
    if (begun == 0) return 0;
    const std::size_t start = (begun - 1) * kStride;
    const std::span stride =
        std::span(changes).subspan(start, std::min(kStride, changes.size() - start));
    return start + static_cast<std::size_t>(
                       std::ranges::upper_bound(stride, moment, {}, &MemoryPool::Change::time) -
                       stride.begin());
  };
  const std::size_t first = count_up_to(time.begin);
  const std::size_t last = time.length() > 1 ? count_up_to(time.end - 1) : first;
  State best = after(first);
  best.time = time.begin;

  std::size_t best_count = first;
  std::int64_t highest = best.total;
  const auto look_through = [&](std::size_t from, std::size_t to, std::int64_t total) {
    for (; from < to; ++from) {
      total += changes[from].bytes;
      if (total <= highest) continue;
      highest = total;
      best_count = from + 1;
    }
  };
  const std::size_t first_whole = first / kStride + 1;
  const std::size_t last_whole = last / kStride;
  look_through(first, std::min(last, first_whole * kStride), best.total);
  if (first_whole < last_whole) {
    const std::span whole = std::span(highest_).subspan(first_whole, last_whole - first_whole);
    const std::size_t at =
        first_whole + static_cast<std::size_t>(std::ranges::max_element(whole) - whole.begin());
    look_through(at * kStride, (at + 1) * kStride, checkpoints_[at].total);
  }
  if (first_whole <= last_whole)
    look_through(last_whole * kStride, last, checkpoints_[last_whole].total);
  if (best_count == first) return best;
  best = after(best_count);
  best.time = changes[best_count - 1].time;
  return best;
}

}  // namespace warpsight

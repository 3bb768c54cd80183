#pragma once

#include "analysis/memory/memory_pool.h"

namespace warpsight {

// A pool's memory over time, divided among its largest groups. A column of pixels costs about the
// same however many allocations lie in it.
class MemoryBands {
 public:
  static constexpr std::size_t kMostBands = 10;
  using Sizes = std::array<std::int64_t, kMostBands>;

  struct Band {
    std::string name;
    std::optional<std::uint32_t> group;     // Empty for the last band, if that holds all the rest.
    MemoryKind kind = MemoryKind::Unknown;  // Of one of its sources.
  };
  struct State {
    Nanos time = 0;
    std::int64_t total = 0;
    Sizes bytes{};
  };

  // `pool` must outlive it.
  MemoryBands(const MemoryPool& pool, MemoryGrouping by);

  const MemoryPool& pool() const { return *pool_; }
  MemoryGrouping grouping() const { return grouping_; }
  // From the bottom up, the steadiest first.
  const std::vector<Band>& bands() const { return bands_; }
  std::size_t band_of_source(std::uint32_t source) const { return band_of_source_[source]; }

  // At the first moment in `time` at which the total is highest, so that a peak shows at any zoom.
  State highest_in(Interval time) const;

 private:
  static constexpr std::size_t kStride = 128;

  // Before each kStride changes.
  struct Checkpoint {
    Sizes bytes{};
    std::int64_t total = 0;
  };

  void choose_bands();
  State after(std::size_t changes) const;

  const MemoryPool* pool_;
  MemoryGrouping grouping_;
  std::vector<Band> bands_;
  std::vector<std::uint8_t> band_of_source_;
  std::vector<Checkpoint> checkpoints_;
  std::vector<std::int64_t> highest_;  // Of the totals after each of those changes.
  std::vector<Nanos> times_;  // Of the first of them. A search of these stays in the cache.
};

}  // namespace warpsight

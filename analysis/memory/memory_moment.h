#pragma once

#include "analysis/memory/memory_pool.h"

namespace warpsight {

// The blocks that are alive at a moment, of one line, kind, layer or op.
struct MemoryRow {
  std::uint32_t group = 0;  // Of MemoryPool::groups().
  std::string name;
  std::int64_t bytes = 0;
  std::int64_t blocks = 0;
  MemoryPool::Block largest;  // Of the op that holds most of the row, or of an op's top line.
  std::array<std::int64_t, kMemoryKindCount> bytes_of_kind{};
};

// A stretch of reserved addresses, and the blocks in it.
struct SegmentUse {
  std::uint64_t address = 0;
  std::int64_t bytes = 0;
  std::int64_t used = 0;
  std::int64_t largest_gap = 0;
  std::vector<MemoryPool::Block> blocks;  // By address.
};

struct MemoryMoment {
  Nanos time = 0;
  std::int64_t allocated = 0;
  std::optional<std::int64_t> reserved;
  std::vector<MemoryPool::Block> blocks;  // Largest first.
  // Largest first. Empty if the source gives only their total.
  std::vector<SegmentUse> segments;

  // What is free in segments that cannot be given back, since they are partly in use.
  std::int64_t trapped() const;
  std::int64_t largest_gap() const;
};

// It takes time for each block that was allocated up to then.
MemoryMoment memory_at(const MemoryPool& pool, Nanos time);
// Largest first.
std::vector<MemoryRow> memory_rows(const MemoryPool& pool, const MemoryMoment& moment,
                                   MemoryGrouping by);

}  // namespace warpsight

#include "analysis/memory/memory_moment.h"

#include <algorithm>
#include <map>

namespace warpsight {
namespace {

// PyTorch's allocator rounds each request up to a multiple of this.
constexpr std::int64_t kBlockRounding = 512;

std::int64_t offset_in(const SegmentUse& segment, std::uint64_t address) {
  return static_cast<std::int64_t>(
      std::min(address - segment.address, static_cast<std::uint64_t>(INT64_MAX / 2)));
}

std::vector<SegmentUse> segments_at(const MemoryPool& pool, const MemoryMoment& moment) {
  std::vector<SegmentUse> pieces;
  for (const std::uint32_t index : pool.segments) {
    const Allocation& segment = pool.timeline->allocations[index];
    if (segment.address != 0 && is_alive_at(segment, moment.time))
      pieces.push_back({segment.address, segment.bytes});
  }
  if (pieces.empty()) return {};
  std::ranges::sort(pieces, {}, &SegmentUse::address);
  std::vector<MemoryPool::Block> blocks = moment.blocks;
  const auto address_of = [&pool](MemoryPool::Block block) { return pool[block].address; };
  std::ranges::sort(blocks, {}, address_of);

  std::vector<SegmentUse> segments;
  auto block = blocks.begin();
  for (auto next = pieces.begin(); next != pieces.end();) {
    SegmentUse& segment = segments.emplace_back(*next);
    ++next;
    block = std::ranges::lower_bound(block, blocks.end(), segment.address, {}, address_of);
    std::int64_t end = 0;
    for (; block != blocks.end() && offset_in(segment, address_of(*block)) < segment.bytes;
         ++block) {
      const std::int64_t begin = offset_in(segment, address_of(*block));
      const std::int64_t bytes = pool[*block].bytes;
      segment.largest_gap = std::max(segment.largest_gap, begin - end);
      segment.used += bytes;
      segment.blocks.push_back(*block);
      end = begin + (bytes + kBlockRounding - 1) / kBlockRounding * kBlockRounding;
      // An expandable segment is mapped in pieces, and its blocks lie across them.
      for (; begin + bytes > segment.bytes && next != pieces.end() &&
             offset_in(segment, next->address) == segment.bytes;
           ++next)
        segment.bytes += next->bytes;
    }
    segment.largest_gap = std::max(segment.largest_gap, segment.bytes - end);
  }
  std::ranges::stable_sort(segments, std::greater(), &SegmentUse::bytes);
  return segments;
}

}  // namespace

std::int64_t MemoryMoment::trapped() const {
  std::int64_t bytes = 0;
  for (const SegmentUse& segment : segments)
    bytes += segment.blocks.empty() ? 0 : std::max<std::int64_t>(segment.bytes - segment.used, 0);
  return bytes;
}

std::int64_t MemoryMoment::largest_gap() const {
  std::int64_t bytes = 0;
  for (const SegmentUse& segment : segments) bytes = std::max(bytes, segment.largest_gap);
  return bytes;
}

MemoryMoment memory_at(const MemoryPool& pool, Nanos time) {
  MemoryMoment moment{.time = time, .reserved = pool.reserved_at(time)};
  for (const MemoryPool::Block block : pool.blocks) {
    const Allocation& allocation = pool[block];
    if (allocation.allocated > time) break;
    if (!is_alive_at(allocation, time)) continue;
    moment.blocks.push_back(block);
    moment.allocated += allocation.bytes;
  }
  std::ranges::stable_sort(moment.blocks, std::greater(),
                           [&pool](MemoryPool::Block block) { return pool[block].bytes; });
  moment.segments = segments_at(pool, moment);
  return moment;
}

std::vector<MemoryRow> memory_rows(const MemoryPool& pool, const MemoryMoment& moment,
                                   MemoryGrouping by) {
  const MemoryPool::Groups& groups = pool.groups(by);
  std::vector<std::int64_t> of_source(pool.sources.size());
  for (const MemoryPool::Block block : moment.blocks) of_source[block.source] += pool[block].bytes;
  // A row is shown with its top op, or an op with its top line, which may be many small sources.
  const MemoryPool::Groups& beside =
      pool.groups(by == MemoryGrouping::Op ? MemoryGrouping::Line : MemoryGrouping::Op);
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::int64_t> of_pair;
  for (std::size_t source = 0; source < of_source.size(); ++source)
    of_pair[{groups.of_source[source], beside.of_source[source]}] += of_source[source];
  std::vector<std::pair<std::int64_t, std::int64_t>> weights;
  weights.reserve(of_source.size());
  for (std::size_t source = 0; source < of_source.size(); ++source)
    weights.emplace_back(of_pair[{groups.of_source[source], beside.of_source[source]}],
                         of_source[source]);
  std::vector<MemoryRow> rows(groups.names.size());
  for (const MemoryPool::Block block : moment.blocks) {
    const std::uint32_t group = groups.of_source[block.source];
    MemoryRow& row = rows[group];
    if (row.blocks == 0) row = {.group = group, .name = groups.names[group], .largest = block};
    if (weights[block.source] > weights[row.largest.source]) row.largest = block;
    row.bytes += pool[block].bytes;
    row.bytes_of_kind[index_of(pool.sources[block.source].kind)] += pool[block].bytes;
    ++row.blocks;
  }
  std::erase_if(rows, [](const MemoryRow& row) { return row.blocks == 0; });
  std::ranges::stable_sort(rows, std::greater(), &MemoryRow::bytes);
  return rows;
}

}  // namespace warpsight

#include "report/tables/memory_columns.h"

#include <fmt/core.h>

#include "analysis/memory/memory_wording.h"
#include "base/statistics.h"

namespace warpsight {
namespace {

Cell address_cell(std::uint64_t address) {
  return address == 0 ? Cell() : Cell(fmt::format("{:#x}", address));
}

Cell line_cell(const MemorySource& source) {
  return source.line ? Cell(short_text(*source.line)) : Cell();
}

}  // namespace

std::vector<ColumnOf<MemoryRow>> memory_row_columns(const MemoryPool& pool, MemoryGrouping by,
                                                    std::int64_t total) {
  using Row = const MemoryRow&;
  constexpr std::array kNouns = {"Line", "Kind", "Layer", "Op"};
  const auto source = [&pool](Row row) -> const MemorySource& {
    return pool.sources[row.largest.source];
  };
  std::vector<ColumnOf<MemoryRow>> columns = {
      {{"name", kNouns[index_of(by)], by == MemoryGrouping::Kind ? Unit::Text : Unit::Name},
       [](Row row) { return row.name; }},
      {{"bytes", "Alive", Unit::Bytes}, [](Row row) { return row.bytes; }},
      {{"share", "Share", Unit::Share},
       [total](Row row) { return share_of(row.bytes, std::max<std::int64_t>(total, 1)); }},
      {{"blocks", "Blocks", Unit::Count}, [](Row row) { return row.blocks; }}};
  if (by != MemoryGrouping::Kind)
    columns.push_back({{"kind", "Kind"}, [](Row row) { return describe_kinds(row); }});
  if (by != MemoryGrouping::Op) {
    columns.push_back({{"op", "Top op", Unit::Name},
                       [source](Row row) { return text_or_unknown(source(row).op); }});
  } else {
    columns.push_back(
        {{"line", "Top line", Unit::Name}, [source](Row row) { return line_cell(source(row)); }});
  }
  return columns;
}

std::vector<ColumnOf<MemoryPool::Block>> block_columns(const MemoryPool& pool) {
  using Row = MemoryPool::Block;
  const auto source = [&pool](Row row) -> const MemorySource& { return pool.sources[row.source]; };
  const MemoryPool::Groups& lines = pool.groups(MemoryGrouping::Line);
  return {
      {{"line", "Line", Unit::Name},
       [&lines](Row row) { return lines.names[lines.of_source[row.source]]; }},
      {{"bytes", "Size", Unit::Bytes}, [&pool](Row row) { return pool[row].bytes; }},
      {{"kind", "Kind"},
       [source](Row row) { return std::string(memory_kind_name(source(row).kind)); }},
      {{"op", "Op", Unit::Name}, [source](Row row) { return text_or_unknown(source(row).op); }},
      {{"layer", "Layer", Unit::Name},
       [source](Row row) { return text_or_unknown(source(row).layer); }},
      {{"allocated_ns", "Allocated", Unit::Moment},
       [&pool](Row row) { return to_cell(pool[row].allocated); }},
      {{"freed_ns", "Freed", Unit::Moment}, [&pool](Row row) { return to_cell(pool[row].freed); }}};
}

std::vector<ColumnOf<SegmentUse>> segment_columns() {
  using Row = const SegmentUse&;
  return {
      {{"address", "Segment"}, [](Row row) { return address_cell(row.address); }},
      {{"bytes", "Reserved", Unit::Bytes}, [](Row row) { return row.bytes; }},
      {{"allocated_bytes", "Allocated", Unit::Bytes}, [](Row row) { return row.used; }},
      {{"unused_bytes", "Unused", Unit::Bytes}, [](Row row) { return row.bytes - row.used; }},
      {{"largest_gap_bytes", "Largest gap", Unit::Bytes}, [](Row row) { return row.largest_gap; }},
      {{"blocks", "Blocks", Unit::Count},
       [](Row row) { return static_cast<std::int64_t>(row.blocks.size()); }}};
}

std::vector<ColumnOf<MemoryPool>> pool_columns() {
  using Row = const MemoryPool&;
  return {
      {{"name", "Device"}, [](Row row) { return row.name; }},
      {{"peak_bytes", "Peak", Unit::Bytes}, [](Row row) { return row.peak; }},
      {{"start_bytes", "At start", Unit::Bytes}, [](Row row) { return row.at_start; }},
      {{"end_bytes", "At end", Unit::Bytes}, [](Row row) { return row.at_end; }},
      {{"peak_reserved_bytes", "Most reserved", Unit::Bytes},
       [](Row row) { return to_cell(row.most_reserved()); }},
      {{"reserved_bytes", "Reserved at end", Unit::Bytes},
       [](Row row) { return to_cell(row.reserved_at(row.span.end)); }},
      {{"capacity_bytes", "Capacity", Unit::Bytes}, [](Row row) { return to_cell(row.capacity); }},
      {{"allocations", "Allocations", Unit::Count}, [](Row row) { return row.allocations; }}};
}

std::vector<ColumnOf<MemoryChange::Row>> memory_change_columns(const std::string& noun) {
  using Row = const MemoryChange::Row&;
  return {{{"name", noun, Unit::Name}, [](Row row) { return row.name; }},
          {{"before_bytes", "Before", Unit::Bytes}, [](Row row) { return row.before; }},
          {{"after_bytes", "After", Unit::Bytes}, [](Row row) { return row.after; }},
          {{"delta_bytes", "Change", Unit::ByteChange}, [](Row row) { return row.delta(); }}};
}

}  // namespace warpsight

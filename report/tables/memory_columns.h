#pragma once

#include "analysis/memory/memory_change.h"
#include "analysis/memory/memory_moment.h"
#include "report/tables/columns.h"

// The columns point into the pool.
namespace warpsight {

// `total` is what the shares are of.
std::vector<ColumnOf<MemoryRow>> memory_row_columns(const MemoryPool& pool, MemoryGrouping by,
                                                    std::int64_t total);
std::vector<ColumnOf<MemoryPool::Block>> block_columns(const MemoryPool& pool);
std::vector<ColumnOf<SegmentUse>> segment_columns();
std::vector<ColumnOf<MemoryPool>> pool_columns();
// `noun` heads the names.
std::vector<ColumnOf<MemoryChange::Row>> memory_change_columns(const std::string& noun);

}  // namespace warpsight

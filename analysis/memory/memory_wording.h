#pragma once

#include "analysis/memory/memory_moment.h"

// Memory in words, the same in the window and in every report.
namespace warpsight {

// "GPU 0", or "the CPU".
std::string the_pool(const MemoryPool& pool);
// "by aten::mm in layer blocks.2 at forward (model.py:40)". Empty if nothing is known.
std::string describe_source(const MemorySource& source);
// ": 61 % activations and 20 % parameters", to follow a total. Empty if nothing is alive.
std::string describe_shares(const MemoryPool& pool, const MemoryMoment& moment);
// A sentence with a space before it. Empty if no line holds a twentieth.
std::string describe_top_line(const MemoryPool& pool, const MemoryMoment& moment);
// "activations", or "mostly activations".
std::string describe_kinds(const MemoryRow& row);
// Its size, its source and its life, as sentences.
std::string describe_block(const MemoryPool& pool, MemoryPool::Block block);
// "+1.50 MiB"
std::string format_byte_change(std::int64_t bytes);
// How much the segments hold, and in what pieces the rest lies.
std::string describe_segments(const MemoryMoment& moment);

}  // namespace warpsight

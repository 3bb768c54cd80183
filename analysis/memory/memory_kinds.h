#pragma once

#include <span>

#include "analysis/memory/memory_pool.h"

namespace warpsight {

// Forward is all that is neither of the others.
enum class Phase : std::uint8_t { Forward, Backward, Optimizer };

// What the op and the stack of a block say.
struct BlockContext {
  Phase phase = Phase::Forward;
  bool has_stack = false;
  bool is_in_module = false;
  bool makes_parameters = false;  // It builds, moves or loads a module.
};

// The kind of each of the pool's blocks, given a context for each. It also gives the start of each
// backward pass.
std::vector<MemoryKind> memory_kinds(const MemoryPool& pool, std::span<BlockContext> contexts,
                                     std::vector<Nanos>& backward_passes);

}  // namespace warpsight

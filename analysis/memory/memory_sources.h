#pragma once

#include <span>

#include "analysis/memory/memory_pool.h"

namespace warpsight {

// Gives each block and failure of the pools its source, and finds their backward passes.
void find_sources(const Timeline& timeline, std::span<MemoryPool> pools,
                  const std::stop_token& stop);

// The frames under which an allocation was made, innermost first.
std::vector<std::string> stack_of_allocation(const Timeline& timeline,
                                             const Allocation& allocation);

}  // namespace warpsight

#pragma once

#include "analysis/memory/memory_pool.h"
#include "analysis/steps/steps.h"

namespace warpsight {

// In the order in which they are shown.
enum class MemoryFindingCode : std::uint8_t { OutOfMemory, Growth, Fragmentation };

std::string_view memory_finding_code(MemoryFindingCode code);

struct MemoryFinding {
  MemoryFindingCode code = MemoryFindingCode::Growth;
  std::string title;
  std::string evidence;
  std::string advice;
  std::size_t pool = 0;
  Nanos time = 0;  // When to look at what is alive.
  // What was asked for, what has grown in the steps that were judged, or what lies unused.
  std::int64_t bytes = 0;
  std::optional<std::int64_t> bytes_per_step;
  // Whether what was free in all would have been enough. Empty if that is not known.
  std::optional<bool> would_have_fitted;
  std::optional<SourceLine> where;
  std::string layer;
};

// The ends of the steps by which growth is judged. With no steps, backward passes stand for them.
std::vector<Nanos> growth_marks(const MemoryPool& pool, const Steps& steps);
inline constexpr std::size_t kFewestGrowthMarks = 4;

std::vector<MemoryFinding> memory_findings(const Run& run, std::span<const MemoryPool> pools,
                                           const Steps& steps);

}  // namespace warpsight

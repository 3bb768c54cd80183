#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "analysis/index/curves.h"
#include "analysis/memory/memory_grouping.h"
#include "analysis/names/source_line.h"
#include "storage/model/run.h"

// What each allocator of a run held over time. docs/reference/memory.md has the rules.
namespace warpsight {

// What a block is for. It is inferred from where the block was made and how long it lived.
enum class MemoryKind : std::uint8_t {
  Unknown,  // It is from before the history, and has no stack.
  Parameters,
  OptimizerState,
  Other,
  Gradients,
  Activations,
  Temporaries,
};
inline constexpr std::size_t kMemoryKindCount = 7;

std::string_view memory_kind_name(MemoryKind kind);  // "optimizer state"

// What some blocks have in common.
struct MemorySource {
  MemoryKind kind = MemoryKind::Unknown;
  bool is_backward = false;
  std::string op;  // The outermost. Empty if it is not known, and so is the layer.
  std::string layer;
  std::optional<SourceLine> line;        // The innermost of the model's code.
  std::optional<SourceLine> users_line;  // The innermost of the user's own.
};

// The memory that one process has on one device.
struct MemoryPool {
  struct Block {
    std::uint32_t allocation = 0;  // In Timeline::allocations.
    std::uint32_t source = 0;
  };
  struct Change {
    Nanos time = 0;
    std::int64_t bytes = 0;  // Negative for a release.
    std::uint32_t source = 0;
  };
  struct Failure {
    Block request;
    std::optional<std::int64_t> device_free;
  };
  // The sources, summed in one way.
  struct Groups {
    std::vector<std::string> names;
    std::vector<std::uint32_t> of_source;
  };

  const Timeline* timeline = nullptr;
  ProcessId process{};
  std::int32_t device = Allocation::kHost;
  std::string name;  // "GPU 0", "CPU", "CPU of process 4711"
  std::optional<std::int64_t> capacity;
  Interval span;

  std::vector<Block> blocks;  // In the order in which they were made.
  std::vector<std::uint32_t> segments;
  std::vector<Failure> failures;
  std::vector<MemorySource> sources;
  std::array<Groups, 4> groupings;
  // In the order of time, with releases first. What was there before the span comes at its start.
  std::vector<Change> changes;
  Series reserved;                     // Empty if the source does not say.
  std::vector<Nanos> backward_passes;  // When each began.

  std::int64_t peak = 0;
  Nanos peak_time = 0;  // The first.
  std::int64_t at_start = 0;
  std::int64_t at_end = 0;
  std::int64_t allocations = 0;  // That were seen being made.
  std::int64_t frees_without_allocation = 0;
  bool has_addresses = false;

  bool is_host() const { return device == Allocation::kHost; }
  bool has_history() const { return allocations > 0 || at_end != at_start; }
  const Allocation& operator[](Block block) const {
    return timeline->allocations[block.allocation];
  }
  const Groups& groups(MemoryGrouping by) const { return groupings[index_of(by)]; }
  std::optional<std::int64_t> reserved_at(Nanos time) const;
  std::optional<std::int64_t> most_reserved() const;
};

inline bool is_alive_at(const Allocation& allocation, Nanos time) {
  return (!allocation.allocated || *allocation.allocated <= time) &&
         (!allocation.freed || time < *allocation.freed);
}

// GPUs come first, by their peaks, then the host's process with the most allocations. The pools
// point into `run`. Throws Error if sizes add up to more than any memory holds.
std::vector<MemoryPool> memory_pools(const Run& run, const std::stop_token& stop = {});

}  // namespace warpsight

#pragma once

#include <memory>

#include "analysis/memory/memory_findings.h"
#include "analysis/memory/memory_moment.h"

namespace warpsight {

// All that `warpsight memory` and the Memory page say of one run.
struct MemoryProfile {
  RunPtr run;
  Steps steps;
  std::vector<MemoryPool> pools;  // Empty if the run has no allocations.
  std::vector<MemoryFinding> findings;
};

MemoryProfile memory_profile(RunPtr run, Steps steps, const std::stop_token& stop = {});

// The peak and what it is made of.
std::string memory_headline(const MemoryProfile& profile, const MemoryPool& pool,
                            const MemoryMoment& peak);
// "1.25 s, in step 3"
std::string describe_moment(const MemoryProfile& profile, Nanos time);
// What the figures leave out, and how to record it.
std::vector<std::string> memory_notes(const MemoryProfile& profile, const MemoryPool& pool);

inline constexpr std::string_view kNoAllocations =
    "This run has no allocations. They come from 'warpsight record --memory', torch.profiler's "
    "profile_memory=True, torch.cuda.memory._dump_snapshot() or nsys --cuda-memory-usage=true.";
inline constexpr std::string_view kKindsAreInferred =
    "Kinds are inferred from where a block was allocated and how long it lived.";

}  // namespace warpsight

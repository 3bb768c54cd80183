#pragma once

#include "analysis/compare/gate.h"
#include "analysis/compare/samples.h"

namespace warpsight {

// For Comparison::memory.
std::shared_ptr<const MemoryChange> compare_memory(const Samples& samples,
                                                   const std::stop_token& stop);

// Passes only if the peak of the after side is at most the share `allowed` higher.
GateResult judge_memory_gate(const Comparison& comparison, double allowed);

}  // namespace warpsight

#pragma once

#include <atomic>
#include <cstdint>

#include "collector/spool/shared.h"

namespace warpsight::inject {

enum class Tracing : std::uint8_t { Unused, Off, On };
extern constinit std::atomic<Tracing> cupti_tracing;

void switch_cupti_with_gate();

// For a thread of the program that is between CUDA calls. It is the best one to switch CUPTI on and
// off: that is then exact to the launch, and does not happen in the middle of one.
inline void let_cupti_follow(spool::Gate::State gate) {
  if (cupti_tracing.load(std::memory_order_relaxed) ==
      (gate.is_open() ? Tracing::Off : Tracing::On))
    switch_cupti_with_gate();
}

}  // namespace warpsight::inject

#pragma once

#include <atomic>

#include "collector/inject/stream.h"

namespace warpsight::inject {

// NOLINTNEXTLINE(bugprone-dynamic-static-initializers)
extern constinit std::atomic<bool> python_stacks_are_on;
spool::NameId read_python_stack(Stream& stream);

// The Python frames of the calling thread, or 0 if it has none or they are not wanted.
inline spool::NameId python_stack(Stream& stream) {
  return python_stacks_are_on.load(std::memory_order_acquire) ? read_python_stack(stream) : 0;
}

}  // namespace warpsight::inject

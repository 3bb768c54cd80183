#pragma once

#include <vector>

#include "storage/model/timeline.h"

namespace warpsight {

// PyTorch runs the backward pass of each GPU on a thread of its own, while the thread that called
// backward() waits.
struct BackwardCall {
  EventId caller{};         // The innermost range that was open on the waiting thread.
  IdRange<EventId> events;  // What an autograd thread did meanwhile: whole outermost calls.
};

// The calls in the order of their callers, of which one can have several. No event is in two calls,
// and no caller is on an autograd thread.
std::vector<BackwardCall> backward_calls(const Timeline& timeline);

}  // namespace warpsight

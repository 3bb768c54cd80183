#pragma once

#include <utility>
#include <vector>

#include "storage/model/timeline.h"

namespace warpsight {

// Finds the call site under which an event ran, whichever way its trace has stacks: recorded with
// each op, or as Python slices around the ops. Slices become call sites only as they are asked for,
// since a trace can have millions. It is quickest when asked in the order of time.
class PythonStacks {
 public:
  explicit PythonStacks(const Timeline& timeline);

  // For GPU work, that of its launch. kNoCallSite if it has no stack.
  CallSiteId of(EventId event);
  // Holds every call site that of() has given, and the timeline's own under their ids.
  const Stacks& table() const { return stacks_; }

 private:
  struct SlicesOfThread {
    const Track* track = nullptr;
    std::vector<std::pair<EventId, CallSiteId>> last_path;  // Outermost first.
  };

  CallSiteId of_slice(SlicesOfThread& thread, EventId slice);

  const Timeline& timeline_;
  Stacks stacks_;
  std::vector<SlicesOfThread> threads_;
};

}  // namespace warpsight

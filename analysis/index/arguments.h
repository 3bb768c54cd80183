#pragma once

#include <unordered_map>

#include "storage/model/typed_args.h"

namespace warpsight {

// Remembers what was worked out from an event's arguments, for all events that share its argument
// set. It must not depend on their ids.
template <class T>
class ByArgumentSet {
 public:
  explicit ByArgumentSet(const Timeline& timeline) : timeline_(timeline) {}

  // `work_out` takes the event, and is called for the first of each set.
  template <class WorkOut>
  const T& of(EventId event, const WorkOut& work_out) {
    const auto [entry, is_new] =
        known_.try_emplace(timeline_.args.set_of(timeline_.events.args[event]));
    if (is_new) entry->second = work_out(event);
    return entry->second;
  }

 private:
  const Timeline& timeline_;
  std::unordered_map<ArgSetId, T> known_;
};

// The innermost op or range around an event or its launch, itself included, or kNoEvent.
inline EventId op_around(const Timeline& timeline, EventId event) {
  while (event != kNoEvent && !owns_work(timeline.kind(event))) event = timeline.parent(event);
  return event;
}

}  // namespace warpsight

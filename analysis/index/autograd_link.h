#pragma once

#include <optional>

#include "storage/model/timeline.h"

namespace warpsight {

// The rule that joins backward ops to forward ops, for traces and recordings alike. Ops that make
// no autograd node share their sequence number with the next that does, so a backward op belongs to
// the last forward op before it with its number. `Op` has a `number` and an `is_backward`.
template <class Op>
class AutogradMatcher {
 public:
  // Takes the ops of each number together, in time order. Null unless `op` is a backward op whose
  // forward op was seen.
  const Op* forward_of(const Op& op) {
    if (!op.is_backward) forward_ = op;
    return op.is_backward && forward_ && forward_->number == op.number ? &*forward_ : nullptr;
  }

 private:
  std::optional<Op> forward_;
};

// The arrow from a forward op to its backward op, found from either, for the many traces that have
// sequence numbers and no arrows. The search covers a bounded number of events, since the two are
// in one step.
std::optional<Flow> autograd_link(const Timeline& timeline, EventId op);

}  // namespace warpsight

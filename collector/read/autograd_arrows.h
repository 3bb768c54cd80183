#pragma once

#include "collector/spool/records.h"
#include "storage/build/spilling_builder.h"

namespace warpsight::spool {

// Gives the ops of one process to an AutogradMatcher. It sorts them by their numbers, since a table
// of the ops that await their backward pass would keep all that never get one.
class AutogradArrows {
 public:
  explicit AutogradArrows(SpillingBuilder& builder) : builder_(builder), ops_(builder.scratch()) {}

  // Ops must come in time order.
  void add(const Sequence& sequence, const EventRecord& op);
  // Gives the arrows to the builder.
  void finish();

 private:
  struct Op {
    std::uint64_t number = 0;  // The sequence number, with the thread that counted it.
    std::size_t order = 0;
    Nanos start = 0;
    ThreadId thread{};
    bool is_backward = false;
  };

  SpillingBuilder& builder_;
  SpilledList<Op> ops_;
};

}  // namespace warpsight::spool

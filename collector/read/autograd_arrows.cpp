#include "collector/read/autograd_arrows.h"

#include "storage/build/spilled_sort.h"

namespace warpsight::spool {

void AutogradArrows::add(const Sequence& sequence, const EventRecord& op) {
  if (sequence.forward_thread == 0) return;
  const std::uint64_t key =
      std::uint64_t{sequence.forward_thread} << 44 ^ static_cast<std::uint64_t>(sequence.number);
  ops_.push_back({key, ops_.size(), op.start, op.thread, sequence.is_backward != 0});
}

void AutogradArrows::finish() {
  struct Arrow {
    std::size_t order = 0;
    FlowRecord::End from;
    FlowRecord::End to;
  };
  sort_list(ops_, [](const Op& a, const Op& b) { return a.key < b.key; });
  SpilledList<Arrow> arrows(builder_.scratch());
  Op previous{.is_backward = true};
  for (std::size_t i = 0; i < ops_.size(); ++i) {
    const Op op = ops_.take(i);
    // Of the ops that saw a sequence number, the last is the one that made the node.
    if (op.is_backward && !previous.is_backward && previous.key == op.key)
      arrows.push_back({op.order, {previous.thread, previous.start}, {op.thread, op.start}});
    previous = op;
  }
  if (arrows.empty()) return;
  sort_list(arrows, [](const Arrow& a, const Arrow& b) { return a.order < b.order; });
  const SymbolId symbol = builder_.symbol_id("fwdbwd", "fwdbwd", Kind::Other);
  for (std::size_t i = 0; i < arrows.size(); ++i) {
    const Arrow arrow = arrows.take(i);
    builder_.add_flow({.from = arrow.from, .to = arrow.to, .symbol = symbol});
  }
}

}  // namespace warpsight::spool

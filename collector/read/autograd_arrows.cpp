#include "collector/read/autograd_arrows.h"

#include "analysis/index/autograd_link.h"
#include "storage/build/spilled_sort.h"

namespace warpsight::spool {

void AutogradArrows::add(const Sequence& sequence, const EventRecord& op) {
  if (sequence.forward_thread == 0) return;
  const std::uint64_t number =
      std::uint64_t{sequence.forward_thread} << 44 ^ static_cast<std::uint64_t>(sequence.number);
  ops_.push_back({number, ops_.size(), op.start, op.thread, sequence.is_backward != 0});
}

void AutogradArrows::finish() {
  struct Arrow {
    std::size_t order = 0;
    FlowRecord::End from;
    FlowRecord::End to;
  };
  sort_list(ops_, [](const Op& a, const Op& b) { return a.number < b.number; });
  SpilledList<Arrow> arrows(builder_.scratch());
  AutogradMatcher<Op> matcher;
  for (std::size_t i = 0; i < ops_.size(); ++i) {
    const Op op = ops_.take(i);
    if (const Op* forward = matcher.forward_of(op))
      arrows.push_back({op.order, {forward->thread, forward->start}, {op.thread, op.start}});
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

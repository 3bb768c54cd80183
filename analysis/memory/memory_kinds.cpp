#include "analysis/memory/memory_kinds.h"

#include <algorithm>

#include "analysis/index/forward_ops.h"
#include "analysis/index/walks.h"
#include "analysis/names/traits.h"

namespace warpsight {
namespace {

// The events of a process that bound the parts of a step. Each list is in order.
struct PhaseMarks {
  std::vector<Interval> optimizer_steps;
  std::vector<Nanos> optimizer_calls;  // The starts of those, and of zero_grad.
  std::vector<Nanos> ends_of_nodes;
};

PhaseMarks phase_marks(const Timeline& timeline, ProcessId process) {
  enum class Role : std::uint8_t { None, Step, ZeroGrad, Node };
  const BySymbol<Role> roles(timeline, [](std::string_view name, Kind kind) {
    if (has_trait(name, Trait::OptimizerStep)) return Role::Step;
    if (name.starts_with("Optimizer.zero_grad")) return Role::ZeroGrad;
    return is_backward_node(name, kind) ? Role::Node : Role::None;
  });
  PhaseMarks marks;
  for (const Track& track : tracks_with(timeline, TrackRole::Host)) {
    if (timeline.thread(track).process != process) continue;
    for (const EventId event : track.events) {
      const Role role = roles[event];
      if (role == Role::Node) marks.ends_of_nodes.push_back(timeline.end(event));
      if (role == Role::Step || role == Role::ZeroGrad)
        marks.optimizer_calls.push_back(timeline.start(event));
      // A step may call that of its base class.
      if (role == Role::Step && (marks.optimizer_steps.empty() ||
                                 !marks.optimizer_steps.back().contains(timeline.start(event))))
        marks.optimizer_steps.push_back(timeline.interval(event));
    }
  }
  std::ranges::sort(marks.optimizer_steps);
  std::ranges::sort(marks.optimizer_calls);
  std::ranges::sort(marks.ends_of_nodes);
  return marks;
}

class KindFinder {
 public:
  KindFinder(const MemoryPool& pool, std::span<BlockContext> contexts, std::vector<Nanos>& passes)
      : pool_(pool),
        contexts_(contexts),
        passes_(passes),
        marks_(phase_marks(*pool.timeline, pool.process)),
        kinds_(contexts.size()) {}

  std::vector<MemoryKind> find() && {
    std::vector<std::size_t> seen;
    for (std::size_t i = 0; i < contexts_.size(); ++i) {
      const Allocation& made = block(i);
      if (!made.allocated || (made.address == 0 && pool_.has_addresses)) {
        kinds_[i] = kind_of_unseen(contexts_[i], made);
        continue;
      }
      if (contexts_[i].phase == Phase::Forward && !contexts_[i].is_in_module &&
          optimizer_step_around(*made.allocated) != nullptr)
        contexts_[i].phase = Phase::Optimizer;
      seen.push_back(i);
    }
    judge_stretches(seen);
    for (std::size_t at = 0; at < seen.size(); ++at) {
      const std::size_t i = seen[at];
      if (contexts_[i].phase != Phase::Forward) continue;
      // More than one op or one small layer makes.
      constexpr std::size_t kManyBlocks = 32;
      const bool outlives_many =
          at + kManyBlocks < seen.size() && is_alive_at(block(i), time_of(seen[at + kManyBlocks]));
      kinds_[i] = kind_in_forward(contexts_[i], block(i), outlives_many);
    }
    return std::move(kinds_);
  }

 private:
  const Allocation& block(std::size_t i) const { return pool_[pool_.blocks[i]]; }
  Nanos time_of(std::size_t i) const { return block(i).allocated.value_or(0); }

  const Interval* optimizer_step_around(Nanos time) const {
    const auto next = std::ranges::upper_bound(marks_.optimizer_steps, time, {}, &Interval::begin);
    return next != marks_.optimizer_steps.begin() && next[-1].contains(time) ? &next[-1] : nullptr;
  }

  static MemoryKind kind_of_unseen(const BlockContext& context, const Allocation& made) {
    if (!context.has_stack) return MemoryKind::Unknown;
    if (context.phase == Phase::Optimizer) return MemoryKind::OptimizerState;
    if (context.phase == Phase::Backward) return MemoryKind::Gradients;
    if (context.makes_parameters) return MemoryKind::Parameters;
    return context.is_in_module && made.freed ? MemoryKind::Activations : MemoryKind::Other;
  }

  // What a backward pass or an optimizer's step leaves behind is what it was for.
  void judge_stretches(std::span<const std::size_t> seen) {
    for (std::size_t first = 0, last = 0; first < seen.size(); first = last) {
      const Phase phase = contexts_[seen[first]].phase;
      while (last < seen.size() && contexts_[seen[last]].phase == phase) ++last;
      if (phase == Phase::Forward) continue;
      const Nanos next = last < seen.size() ? time_of(seen[last]) : pool_.span.end;
      const Nanos end = end_of_stretch(phase, {time_of(seen[last - 1]), next});
      const bool is_backward = phase == Phase::Backward;
      if (is_backward) passes_.push_back(time_of(seen[first]));
      const MemoryKind lasting = is_backward ? MemoryKind::Gradients : MemoryKind::OptimizerState;
      for (const std::size_t i : seen.subspan(first, last - first))
        kinds_[i] = is_alive_at(block(i), end) ? lasting : MemoryKind::Temporaries;
    }
  }

  // `quiet` runs from the stretch's last allocation to the next one of another phase.
  Nanos end_of_stretch(Phase phase, Interval quiet) const {
    if (phase == Phase::Optimizer) {
      const Interval* step = optimizer_step_around(quiet.begin);
      return step != nullptr ? std::min(step->end, quiet.end) : quiet.end;
    }
    const auto call = std::ranges::upper_bound(marks_.optimizer_calls, quiet.begin);
    if (call != marks_.optimizer_calls.end()) quiet.end = std::min(quiet.end, *call);
    const auto after = std::ranges::upper_bound(marks_.ends_of_nodes, quiet.end);
    const bool has_node = after != marks_.ends_of_nodes.begin() && after[-1] >= quiet.begin;
    return has_node ? after[-1] : quiet.end;
  }

  MemoryKind kind_in_forward(const BlockContext& context, const Allocation& made,
                             bool outlives_many) const {
    const Nanos begin = made.allocated.value_or(0);
    const Nanos end = made.freed.value_or(kMaxTime);
    const auto next = std::ranges::upper_bound(passes_, begin);
    const auto passes_lived = std::ranges::lower_bound(passes_, end) - next;
    const bool is_lasting = !made.freed || end - begin > pool_.span.length() / 2;
    if (context.makes_parameters && (is_lasting || passes_lived > 0)) return MemoryKind::Parameters;
    if (next == passes_.end()) {
      // No backward pass is to come. A pass that ran out of memory still had its activations.
      if (context.is_in_module && (is_lasting || outlives_many || holds_at_failure(made)))
        return MemoryKind::Activations;
      return is_lasting ? MemoryKind::Other : MemoryKind::Temporaries;
    }
    if (passes_lived <= 0) return MemoryKind::Temporaries;
    if (passes_lived > 1 && !made.freed) return MemoryKind::Other;
    // A pipeline keeps the activations of several batches, and a module's output outlives its pass.
    return context.is_in_module || (made.freed && passes_lived == 1) ? MemoryKind::Activations
                                                                     : MemoryKind::Other;
  }

  bool holds_at_failure(const Allocation& made) const {
    const auto time = [this](const MemoryPool::Failure& failure) {
      return pool_[failure.request].allocated;
    };
    const auto next = std::ranges::lower_bound(pool_.failures, made.allocated, {}, time);
    return next != pool_.failures.end() && is_alive_at(made, time(*next).value_or(0));
  }

  const MemoryPool& pool_;
  std::span<BlockContext> contexts_;
  std::vector<Nanos>& passes_;
  PhaseMarks marks_;
  std::vector<MemoryKind> kinds_;
};

}  // namespace

std::vector<MemoryKind> memory_kinds(const MemoryPool& pool, std::span<BlockContext> contexts,
                                     std::vector<Nanos>& backward_passes) {
  return KindFinder(pool, contexts, backward_passes).find();
}

}  // namespace warpsight

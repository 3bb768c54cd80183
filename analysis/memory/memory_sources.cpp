#include "analysis/memory/memory_sources.h"

#include <unordered_map>

#include "analysis/index/places.h"
#include "analysis/index/python_stacks.h"
#include "analysis/index/walks.h"
#include "analysis/memory/memory_kinds.h"
#include "analysis/names/library_frames.h"
#include "analysis/names/step_marks.h"
#include "analysis/names/traits.h"
#include "base/progress.h"

namespace warpsight {
namespace {

constexpr FrameId kNoFrame{0xFFFFFFFF};
constexpr SymbolId kNoSymbol{0xFFFFFFFF};

// What a stack says of the allocations under it.
struct StackClues {
  FrameId line = kNoFrame;
  FrameId users_line = kNoFrame;
  FrameId last_resort = kNoFrame;  // The innermost line of any library.
  FrameId op = kNoFrame;           // Only a snapshot's stacks have ops.
  BlockContext context;
};

bool is_in_file(const StackFrame& frame, std::string_view path) {
  return contains(frame.file, path);
}

bool makes_parameters(const StackFrame& frame) {
  const std::string_view name = frame.function;
  if (is_in_file(frame, "torch/nn/parameter.py")) return true;
  if (is_in_file(frame, "torch/nn/modules/"))
    return name == "__init__" || name == "_apply" || name == "load_state_dict";
  return name == "from_pretrained" && is_in_file(frame, "modeling_utils.py");
}

StackClues with_frame(StackClues clues, FrameId id, const StackFrame& frame) {
  BlockContext& context = clues.context;
  if (frame.file.empty()) {
    const bool is_node = has_trait(frame.function, Trait::BackwardOp);
    const bool is_engine = frame.function == "autograd::engine::evaluate_function";
    const bool is_op = is_node || has_trait(frame.function, Trait::AtenOp) ||
                       has_trait(frame.function, Trait::AutogradNode);
    if (is_op && !is_engine && clues.op == kNoFrame) clues.op = id;
    if (is_node) context.phase = Phase::Backward;
    context.is_in_module |= has_trait(frame.function, Trait::ModuleFrame);
    return clues;
  }
  if (is_model_code(frame)) clues.line = id;
  if (owner_of(frame) == FrameOwner::User) clues.users_line = id;
  if (!is_plumbing(frame)) clues.last_resort = id;
  context.is_in_module |= is_module_dispatch(frame);
  context.makes_parameters |= makes_parameters(frame);
  if (is_in_file(frame, "torch/optim/") && !is_in_file(frame, "lr_scheduler"))
    context.phase = Phase::Optimizer;
  // A closure runs the model from within the optimizer.
  if (is_module_dispatch(frame) && context.phase == Phase::Optimizer)
    context.phase = Phase::Forward;
  if (is_in_file(frame, "torch/autograd/") &&
      (frame.function == "backward" || frame.function == "_engine_run_backward"))
    context.phase = Phase::Backward;
  return clues;
}

class SourceFinder {
 public:
  explicit SourceFinder(const Timeline& timeline)
      : timeline_(timeline), places_(timeline), stacks_(timeline) {}

  void find(MemoryPool& pool, const std::stop_token& stop) {
    std::vector<BlockContext> contexts;
    contexts.reserve(pool.blocks.size());
    for (MemoryPool::Block& block : pool.blocks) {
      if (contexts.size() % 65536 == 0) throw_if_stopped(stop);
      block.source = origin_of(pool[block]);
      contexts.push_back(origins_[block.source].context);
    }
    const std::vector<MemoryKind> kinds = memory_kinds(pool, contexts, pool.backward_passes);
    std::unordered_map<std::size_t, std::uint32_t> known;
    const auto source_of = [&](std::uint32_t origin, MemoryKind kind) {
      const auto [entry, is_new] = known.try_emplace(origin * kMemoryKindCount + index_of(kind),
                                                     static_cast<std::uint32_t>(known.size()));
      if (is_new) pool.sources.push_back(described(origins_[origin], kind));
      return entry->second;
    };
    for (std::size_t i = 0; i < kinds.size(); ++i)
      pool.blocks[i].source = source_of(pool.blocks[i].source, kinds[i]);
    for (MemoryPool::Failure& failure : pool.failures)
      failure.request.source = source_of(origin_of(pool[failure.request]), MemoryKind::Other);
  }

 private:
  // A source without its kind, as ids.
  struct Ids {
    CallSiteId site = kNoCallSite;
    SymbolId op = kNoSymbol;
    ModuleId module = kNoModule;
    LineId forward_line = kNoLine;
    std::uint32_t is_backward = 0;
  };
  struct BlockOrigin {
    Ids ids;
    BlockContext context;
  };

  std::uint32_t origin_of(const Allocation& allocation) {
    Ids ids{allocation.call_site};
    if (allocation.op != kNoEvent) {
      if (ids.site == kNoCallSite) ids.site = stacks_.of(allocation.op);
      for (EventId up = allocation.op; up != kNoEvent; up = timeline_.parent(up)) {
        if (is_op_[up]) ids.op = timeline_.events.symbol[up];
      }
      // With no op, the innermost range of a program that is not PyTorch's.
      if (ids.op == kNoSymbol && ids.site == kNoCallSite)
        ids.op = timeline_.events.symbol[allocation.op];
      const Place place = places_.of(allocation.op);
      ids.module = place.module;
      ids.is_backward = place.is_backward ? 1 : 0;
      if (place.is_backward) ids.forward_line = place.line;
    }
    static_assert(std::has_unique_object_representations_v<Ids>);
    const auto id = keys_.intern({reinterpret_cast<const char*>(&ids), sizeof ids});
    if (index_of(id) == origins_.size()) {
      BlockContext context = clues_of(ids.site).context;
      context.has_stack = ids.site != kNoCallSite;
      context.is_in_module |= ids.module != kNoModule;
      if (ids.is_backward != 0) context.phase = Phase::Backward;
      origins_.push_back({ids, context});
    }
    return static_cast<std::uint32_t>(id);
  }

  // A caller has a lower id than what it calls.
  StackClues clues_of(CallSiteId site) {
    if (site == kNoCallSite) return {};
    const Stacks& table = stacks_.table();
    while (clues_.size() <= index_of(site)) {
      const CallSite& next = table[id_at<CallSiteId>(clues_.size())];
      clues_.push_back(
          with_frame(next.parent == kNoCallSite ? StackClues() : clues_[index_of(next.parent)],
                     next.frame, table[next.frame]));
    }
    return clues_[index_of(site)];
  }

  MemorySource described(const BlockOrigin& origin, MemoryKind kind) {
    const Ids& ids = origin.ids;
    const StackClues clues = clues_of(ids.site);
    const auto line = [this](FrameId frame) {
      return frame == kNoFrame ? std::nullopt : std::optional(source_line(stacks_.table()[frame]));
    };
    MemorySource source{.kind = kind,
                        .is_backward = origin.context.phase == Phase::Backward,
                        .line = line(clues.line != kNoFrame ? clues.line : clues.last_resort),
                        .users_line = line(clues.users_line)};
    if (ids.forward_line != kNoLine) source.line = source_line(places_.frame(ids.forward_line));
    if (ids.op != kNoSymbol) {
      constexpr std::string_view kEngine = "autograd::engine::evaluate_function: ";
      const std::string_view name = timeline_.strings[timeline_.symbols[index_of(ids.op)].name];
      source.op = name.substr(name.starts_with(kEngine) ? kEngine.size() : 0);
    } else if (clues.op != kNoFrame) {
      source.op = stacks_.table()[clues.op].function;
    }
    if (const ModuleTree& tree = places_.modules(); ids.module != kNoModule)
      source.layer = module_label(tree.path(ids.module), tree.name(ids.module).class_name);
    return source;
  }

  const Timeline& timeline_;
  Places places_;
  PythonStacks stacks_;
  // Old traces call ranges ops too.
  BySymbol<bool> is_op_{timeline_, [](std::string_view name, Kind kind) {
                          return kind == Kind::Op && !is_step_mark(name) &&
                                 !name.starts_with("Optimizer.");
                        }};
  StringPool keys_;
  std::vector<BlockOrigin> origins_;
  std::vector<StackClues> clues_;
};

}  // namespace

void find_sources(const Timeline& timeline, std::span<MemoryPool> pools,
                  const std::stop_token& stop) {
  SourceFinder finder(timeline);
  for (MemoryPool& pool : pools) finder.find(pool, stop);
}

std::vector<std::string> stack_of_allocation(const Timeline& timeline,
                                             const Allocation& allocation) {
  if (allocation.call_site != kNoCallSite || allocation.op == kNoEvent)
    return timeline.stacks.frames(allocation.call_site);
  PythonStacks stacks(timeline);
  const CallSiteId site = stacks.of(allocation.op);
  return stacks.table().frames(site);
}

}  // namespace warpsight

#include "analysis/names/traits.h"

#include "base/ids.h"

namespace warpsight {
namespace {

constexpr std::string_view kAten = "aten::";

// A name has a trait if it fits any of that trait's patterns, in which a * at either end stands
// for any text.
struct TraitPatterns {
  Trait trait;
  std::string_view patterns[6];
};

constexpr TraitPatterns kTraits[] = {
    {Trait::AtenOp, {"aten::*"}},
    {Trait::Embedding, {"aten::embedding"}},
    {Trait::OptimizerStep, {"Optimizer.step*"}},
    // Before PyTorch 1.10 the engine put no op of its own around a node.
    {Trait::AutogradNode,
     {"autograd::engine::*", "torch::autograd::*", "*Backward0", "*Backward1"}},
    {Trait::BackwardOp, {"autograd::engine::*", "*Backward*"}},
    {Trait::TrainingLoop, {"ProfilerStep#*", "*backward*"}},
    {Trait::LoaderWithWorkers, {"*MultiProcessingDataLoaderIter*"}},
    {Trait::EndsPass, {"aten::item", "autograd::engine*"}},
    {Trait::GlooCollective, {"gloo:*"}},
    {Trait::NcclRange, {"nccl:*"}},
    {Trait::CollectiveRecord,
     {"record_param_comms", "ncclAll*", "ncclReduce*", "ncclBroadcast*", "ncclGather*",
      "ncclScatter*"}},
    {Trait::DriverCall, {"cu*", "hip*"}},
    {Trait::GraphLaunch, {"*GraphLaunch*"}},
    {Trait::CreatesStream, {"*StreamCreate*"}},
    {Trait::FreesMemory, {"*Free*"}},
    {Trait::OnlyWaitsForDevice,
     {"*Synchronize*", "*synchronize*", "*_local_scalar_dense*", "*Notify_Wait*",
      "*block_until_ready*", "*BlockHostUntil*"}},
    {Trait::WaitsForXla, {"*block_until_ready*", "*try_to_block*", "*BlockHostUntil*"}},
    {Trait::MayWaitForGpu, {"*Synchronize*", "*Memcpy*", "*GraphLaunch*", "*Profiler*", "*Wait*"}},
    {Trait::SyncsEvent, {"*EventSynchronize*", "urEventWait*"}},
    {Trait::SyncsStream,
     {"*StreamSynchronize*", "synchronizeStream", "*SynchronizeStream*", "urQueueFinish"}},
    {Trait::SyncsDevice,
     {"*Synchronize*", "cudaFree", "cudaFree_v*", "hipFree", "cuMemFree", "cuMemFree_v*"}},
    {Trait::MakesStreamWait, {"*StreamWaitEvent*"}},
    {Trait::CopyToDevice, {"*HtoD*"}},
    {Trait::CopyToHost, {"*DtoH*"}},
    {Trait::ModuleFrame, {"nn.Module: *"}},
    {Trait::LibraryFrame, {"<built-in*", "*torch/*"}},
};
static_assert(std::ranges::is_sorted(kTraits, {}, &TraitPatterns::trait) &&
                  std::size(kTraits) == index_of(Trait::LibraryFrame) + 1,
              "a line for each trait, in order");

bool fits_pattern(std::string_view name, std::string_view pattern) {
  const bool open_start = pattern.starts_with('*');
  const bool open_end = pattern.ends_with('*');
  pattern.remove_prefix(open_start ? 1 : 0);
  pattern.remove_suffix(open_end ? 1 : 0);
  if (open_start) return open_end ? contains(name, pattern) : name.ends_with(pattern);
  return open_end ? name.starts_with(pattern) : name == pattern;
}

}  // namespace

bool has_trait(std::string_view name, Trait trait) {
  return std::ranges::any_of(kTraits[index_of(trait)].patterns, [name](std::string_view pattern) {
    return !pattern.empty() && fits_pattern(name, pattern);
  });
}

std::string_view without_aten(std::string_view name) {
  return name.substr(name.starts_with(kAten) ? kAten.size() : 0);
}

}  // namespace warpsight

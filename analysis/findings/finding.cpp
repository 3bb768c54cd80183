#include "analysis/findings/finding.h"

#include <algorithm>
#include <array>
#include <utility>

namespace warpsight {
namespace {

struct Wording {
  std::string_view code;
  std::string_view cure;
  std::string_view title;
  std::string_view advice;
};

constexpr auto kWordings = std::to_array<Wording>({
    {"launch_bound", "Capture the launches in CUDA graphs", "The host launches work too slowly",
     "Launch fewer, larger kernels: CUDA graphs, fusion (torch.compile), or a larger batch. "
     "Profiling slows launches, so confirm with a plain timing."},
    {"data_loading", "Take data loading off the path", "The GPU waits for data",
     "Raise the DataLoader's num_workers, set pin_memory and persistent_workers, or move decoding "
     "and augmentation out of the loop."},
    {"sync_stall", "Remove the blocking calls", "Synchronising calls drain the GPU",
     "Read results less often (.item(), .cpu(), print, synchronize), and copy with "
     "non_blocking=True, so that the host can run ahead."},
    {"pageable_copy", "Hide the pageable copies", "Copies use pageable memory",
     "Pin the host memory (pin_memory=True, cudaMallocHost) and copy asynchronously, or keep the "
     "data on the GPU."},
    {"exposed_communication", "Overlap all communication",
     "Communication is not hidden behind compute",
     "Start collectives earlier or tune their bucket size, or send less. The time includes waiting "
     "for other ranks: open all ranks together to tell the two apart."},
    {"late_rank", "Bring the late ranks up to the median", "One rank keeps the others waiting",
     "Look at what that rank does before these collectives: more data, a slower loader, logging, "
     "or a slower GPU."},
    {"warm_up", "Do the set-up beforehand", "One-time set-up is in the profile",
     "Run a few iterations before profiling, or leave the first steps out. If start-up is what "
     "matters, cache compiled code and load fewer modules."},
    {"profiler_overhead", "Turn the profiler off", "The profiler itself takes time",
     "Take timings with the profiler off. Give it a warm-up step, profile more iterations, and "
     "record no stacks or shapes unless you need them."},
    {"dominant_op", "Make it twice as fast", "One operation takes most of the time",
     "Check its shapes, data type and number of calls, and whether a faster or fused form exists."},
    {"low_occupancy", "Make small kernels fill the GPU", "Kernels are too small to fill the GPU",
     "Give each launch more blocks (a larger batch, smaller tiles, split-K), or run independent "
     "kernels on separate streams."},
    {"host_work", "Remove the host's extra work", "Host work keeps the GPU waiting",
     "Shorten that work, do it less often, or overlap it with GPU work. If the trace does not show "
     "what it is, put a range around the suspects or profile with Python stacks."},
    {"recompilation", "Compile and load everything beforehand",
     "Code is compiled or loaded again after the warm-up",
     "Find what changes between steps (TORCH_LOGS=recompiles). Mark those sizes as dynamic, pad "
     "them to a few lengths, or meet every shape in the warm-up."},
    {"allocator", "Stop allocating and freeing", "Allocating and freeing memory stalls the GPU",
     "Reuse buffers or a memory pool. In PyTorch, remove calls of empty_cache(), leave more memory "
     "free, or set PYTORCH_ALLOC_CONF=expandable_segments:True."},
    {"queued", "Close the gaps before launched work", "Work waits long after its launch",
     "A faster host would not help. Look for waits on an event, another stream or another rank, "
     "for another process on this GPU, and for kernels that the profiler did not record."},
    {"slow_steps", "Make the slow steps like the rest", "Some steps are much slower than the rest",
     "Compare a slow step with a usual one: --step N shows each. Work that comes now and then, "
     "such as checkpoints, evaluation or logging, can be made rarer or moved to the background."},
    {"garbage_collection", "Stop collecting garbage", "Python stops to collect garbage",
     "If the program calls gc.collect(), call it less often. Call gc.freeze() after set-up, so "
     "that long-lived objects are not searched again, or raise gc.set_threshold()."},
});

}  // namespace

std::string_view finding_code(FindingCode code) {
  return kWordings[index_of(code)].code;
}

std::string_view cure_of(FindingCode code) {
  return kWordings[index_of(code)].cure;
}

Finding make_finding(FindingCode code, Nanos at_stake, Nanos out_of, std::string evidence) {
  const Wording& wording = kWordings[index_of(code)];
  return {code,
          at_stake,
          out_of,
          std::string(wording.title),
          std::move(evidence),
          std::string(wording.advice)};
}

std::string place_of(const Finding& finding) {
  std::string line = finding.where ? full_text(*finding.where) : "";
  if (finding.layer.empty()) return line;
  return (line.empty() ? "layer " : line + ", in layer ") + finding.layer;
}

bool is_worth_reporting(const Finding& finding) {
  return finding.at_stake > 0 && finding.at_stake >= (finding.out_of + 19) / 20;
}

void rank_findings(std::vector<Finding>& findings) {
  std::ranges::stable_sort(findings, std::greater(), &Finding::at_stake);
  std::array<bool, kWordings.size()> seen{};
  std::vector<Finding> kept;
  for (Finding& finding : findings) {
    if (!is_worth_reporting(finding)) continue;
    if (!std::exchange(seen[index_of(finding.code)], true)) kept.push_back(std::move(finding));
  }
  std::ranges::stable_sort(kept, std::greater(), &Finding::gain);
  for (auto sign = kept.begin(); sign != kept.end(); ++sign) {
    const auto cause = std::find_if(sign, kept.end(),
                                    [&](const Finding& each) { return each.code == sign->cause; });
    if (cause != kept.end()) std::rotate(sign, sign + 1, cause + 1);
  }
  std::ranges::stable_partition(kept, [](const Finding& each) { return !each.precedes_steps; });
  findings = std::move(kept);
}

}  // namespace warpsight

#include "analysis/overview/finding.h"

#include <algorithm>
#include <array>
#include <utility>

namespace warpsight {
namespace {

struct Wording {
  std::string_view code;
  std::string_view title;
  std::string_view advice;
};

constexpr std::array<Wording, 10> kWordings = {{
    {"launch_bound", "The host launches work too slowly",
     "Launch fewer, larger kernels: CUDA graphs, fusion (torch.compile), or a larger batch. "
     "Profiling slows launches, so confirm with a plain timing."},
    {"data_loading", "The GPU waits for data",
     "Raise the DataLoader's num_workers, set pin_memory and persistent_workers, or move decoding "
     "and augmentation out of the loop."},
    {"sync_stall", "Synchronising calls drain the GPU",
     "Read results less often (.item(), .cpu(), print, synchronize), and copy with "
     "non_blocking=True, so that the host can run ahead."},
    {"pageable_copy", "Copies use pageable memory",
     "Pin the host memory (pin_memory=True, cudaMallocHost) and copy asynchronously, or keep the "
     "data on the GPU."},
    {"exposed_communication", "Communication is not hidden behind compute",
     "Start collectives earlier or tune their bucket size, or send less. The time includes waiting "
     "for other ranks: open all ranks together to tell the two apart."},
    {"late_rank", "One rank keeps the others waiting",
     "Look at what that rank does before these collectives: more data, a slower loader, logging, "
     "or a slower GPU."},
    {"warm_up", "One-time set-up is in the profile",
     "Run a few iterations before profiling, or leave the first steps out. If start-up is what "
     "matters, cache compiled code and load fewer modules."},
    {"profiler_overhead", "The profiler itself takes time",
     "Take timings with the profiler off. Give it a warm-up step, profile more iterations, and "
     "record no stacks or shapes unless you need them."},
    {"dominant_op", "One operation takes most of the time",
     "Check its shapes, data type and number of calls, and whether a faster or fused form exists."},
    {"low_occupancy", "Kernels are too small to fill the GPU",
     "Give each launch more blocks (a larger batch, smaller tiles, split-K), or run independent "
     "kernels on separate streams."},
}};

}  // namespace

std::string_view finding_code(FindingCode code) {
  return kWordings[index_of(code)].code;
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

void rank_findings(std::vector<Finding>& findings) {
  std::ranges::stable_sort(findings, std::greater(), &Finding::at_stake);
  std::array<bool, kWordings.size()> seen{};
  std::vector<Finding> kept;
  for (Finding& finding : findings) {
    if (finding.at_stake <= 0 || finding.at_stake < (finding.out_of + 19) / 20) continue;
    if (!std::exchange(seen[index_of(finding.code)], true)) kept.push_back(std::move(finding));
  }
  findings = std::move(kept);
}

}  // namespace warpsight

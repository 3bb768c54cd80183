#include "analysis/compare/memory_gate.h"

#include <fmt/core.h>

#include "analysis/memory/memory_change.h"
#include "base/statistics.h"
#include "base/units.h"

namespace warpsight {

std::shared_ptr<const MemoryChange> compare_memory(const Samples& samples,
                                                   const std::stop_token& stop) {
  BothSides<Executions> sides;
  for (const std::size_t side : kSides) {
    for (const Sample& sample : samples[side]) {
      std::vector<RunPtr>& runs = sides[side].emplace_back();
      for (const SteppedRun& run : sample) runs.push_back(run.analysed->run);
    }
  }
  return memory_change(sides[kBefore], sides[kAfter], stop);
}

GateResult judge_memory_gate(const Comparison& comparison, double allowed) {
  if (!comparison.memory) {
    return {Gate::CannotJudge,
            "not every run has allocations. Record with --memory, or with profile_memory=True."};
  }
  const MemoryChange& change = *comparison.memory;
  const std::string peaks = mid_sentence(describe_peaks(change));
  const auto cannot_judge = [&peaks](const std::string& why) {
    return GateResult{Gate::CannotJudge, peaks + ". " + why};
  };
  if (change.after.ran_out && !change.before.ran_out)
    return {Gate::Regression, "the after side ran out of memory, and the before side did not"};
  if (!change.doubt.empty()) return cannot_judge(change.doubt);
  if (change.before.ran_out && change.after.ran_out)
    return cannot_judge("But both sides ran out of memory.");
  if (comparison.is_unrelated) return cannot_judge("But the sides seem to be different programs.");
  const auto exceeds = [&](std::int64_t peak) {
    return share_of(peak - change.before.peak, std::max<std::int64_t>(change.before.peak, 1)) >
           allowed;
  };
  if (exceeds(change.after.peak)) {
    if (change.before.ran_out) return cannot_judge("But the before side ran out of memory.");
    if (!exceeds(change.after.lowest_peak))
      return cannot_judge("But one run after it peaks at only " +
                          format_bytes(change.after.lowest_peak) + ".");
    return {Gate::Regression, fmt::format("{}, and {:g} % is allowed", peaks, allowed * 100)};
  }
  if (!change.after.unfinished.empty()) return cannot_judge(change.after.unfinished);
  return {};
}

}  // namespace warpsight

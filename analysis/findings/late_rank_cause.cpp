#include "analysis/findings/late_rank_cause.h"

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

#include <fmt/core.h>

#include "analysis/python/culprit.h"
#include "analysis/run/digest.h"
#include "base/statistics.h"
#include "base/units.h"

namespace warpsight {
namespace {

bool knows_code(const Run& run) {
  return run.digest ? !run.digest->code.empty() : knows_python(*run.timeline);
}

double time_in_part(const Overview& overview, std::string_view key) {
  const std::vector<TimePart> parts = overview.parts();
  const auto part = std::ranges::find(parts, key, &TimePart::key);
  return part == parts.end() ? 0 : static_cast<double>(part->time);
}

// "Rank 1 spends 30.00 ms a step more than this rank"
std::string spends_more(const Overview& late, double time) {
  const auto steps = static_cast<double>(std::max<std::size_t>(1, late.focus.steps));
  return fmt::format(" Rank {} spends {}{} more than this rank", *late.run().rank,
                     format_duration(saturated(time / steps)), steps > 1 ? " a step" : "");
}

}  // namespace

CodeTimes code_that_delays(const Overview& overview) {
  if (const auto& digest = overview.run().digest) return {digest->code.begin(), digest->code.end()};
  const PythonIndex index(*overview.run().timeline);
  PythonProfile profile(index);
  const std::optional<ThreadId> main = main_thread(*overview.analysed, overview.steps);
  if (!main) return {};
  for (const Interval window : overview.focus.windows) {
    if (overview.gpus.empty()) {
      profile.add(*main, window);
      continue;
    }
    overview.gpus[overview.busiest_gpu].gaps.visit(window, [&](const Gap& gap) {
      if (gap.thread && gap.cause != GapCause::Queued)
        profile.add(index.answering_for(*gap.thread, *main), gap.span);
    });
  }
  return profile.code_times();
}

bool LateRankCause::explain_by_parts(Finding& finding, const Overview& waiter, double scale) const {
  struct KnownPart {
    std::string_view part;
    FindingCode code;
    std::string_view doing;
  };
  constexpr auto kParts = std::to_array<KnownPart>(
      {{"data_loading", FindingCode::DataLoading, "getting batches"},
       {"garbage_collection", FindingCode::GarbageCollection, "collecting garbage"},
       {"compilation", FindingCode::Recompilation, "compiling"},
       {"recompilation", FindingCode::Recompilation, "compiling"}});
  for (const auto& [part, code, doing] : kParts) {
    const double more = time_in_part(late_, part) - scale * time_in_part(waiter, part);
    if (more <= scale * static_cast<double>(finding.at_stake) / 2) continue;
    finding.evidence += fmt::format("{} {}.", spends_more(late_, more), doing);
    const auto own = std::ranges::find(late_.findings, code, &Finding::code);
    if (own == late_.findings.end()) return true;
    finding.where = own->where;
    finding.advice = own->advice;
    return true;
  }
  return false;
}

void LateRankCause::explain(Finding& finding, const Overview& waiter) {
  if (!is_worth_reporting(finding) || late_.gpus.empty() != waiter.gpus.empty() ||
      (late_.focus.steps == 0) != (waiter.focus.steps == 0))
    return;
  const double scale = late_.focus.steps == 0 ? 1
                                              : static_cast<double>(late_.focus.steps) /
                                                    static_cast<double>(waiter.focus.steps);
  if (explain_by_parts(finding, waiter, scale) || !knows_code(late_.run()) ||
      !knows_code(waiter.run()))
    return;
  if (!late_code_) late_code_ = code_that_delays(late_);
  const Culprit culprit = culprit_of(excess_of(*late_code_, code_that_delays(waiter), scale),
                                     scale * static_cast<double>(finding.at_stake));
  const HeavyCall* innermost = culprit.innermost();
  if (innermost == nullptr) return;
  finding.where = culprit.where();
  finding.evidence += fmt::format("{} in {}{}.", spends_more(late_, innermost->in_function.time),
                                  chain_text(culprit), state_text(late_code_->at(innermost->line)));
  finding.advice =
      "Share that work evenly among the ranks, make it quicker, or move it out of the step.";
}

}  // namespace warpsight

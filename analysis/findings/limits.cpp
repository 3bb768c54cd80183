#include <fmt/core.h>

#include "analysis/findings/sources.h"
#include "analysis/graphs/join.h"
#include "analysis/run/run_state.h"
#include "base/text.h"
#include "base/units.h"
#include "storage/model/memory_snapshot.h"

namespace warpsight {
namespace {

double lost_share_in_focus(const Overview& overview) {
  return overview.focus.steps > 0 && !overview.gpus.empty() ? overview.steps.lost_share
                                                            : lost_kernel_share(*overview.analysed);
}

void add_limits_of_data(const Overview& overview, std::vector<std::string>& limits) {
  const Totals& totals = overview.analysed->totals;
  const double lost = lost_share_in_focus(overview);
  if (is_cut_database(overview.run())) {
    limits.emplace_back("Work of any time may be missing, and then shows as idle.");
  } else if (overview.gpus.empty() && lost > 0) {
    limits.emplace_back("Profile with CUDA activity on to see the GPU's side.");
  } else if (overview.gpus.empty() && totals.of(Kind::GpuRange).count > 0) {
    limits.emplace_back(
        "The trace has ranges on the GPU and no kernels. Profile with torch.profiler to see "
        "those.");
  } else if (overview.gpus.empty()) {
    limits.emplace_back("This is of the host alone, since no GPU work was found.");
  } else if (totals.of(Kind::Api).count == 0) {
    limits.push_back(
        std::string(is_fixed_window(overview.run()) ? "This part of the run" : "The trace") +
        " has no launch calls, so the causes of gaps are unknown.");
  } else if (totals.of(Kind::Op).count == 0 && totals.of(Kind::Range).count == 0) {
    limits.emplace_back("The trace has no host ops or ranges, so gaps cannot be traced to code.");
  }
  if (!overview.gpus.empty() && lost > 0 && !gpu_work_is_missing(overview)) {
    limits.push_back(fmt::format(
        "{} of the kernels were launched and are not in the trace. Their time shows as idle.",
        format_share(lost)));
  }
}

}  // namespace

bool gpu_work_is_missing(const Overview& overview) {
  return overview.run().timeline &&
         (lost_share_in_focus(overview) > 0.1 || is_cut_database(overview.run()) ||
          is_graph_capture(*overview.analysed));
}

void drop_findings_of_idle_time(std::vector<Finding>& findings) {
  std::erase_if(findings, [](const Finding& finding) {
    return !finding.precedes_steps && finding.code != FindingCode::WarmUp &&
           finding.code != FindingCode::ProfilerOverhead &&
           finding.code != FindingCode::PageableCopy;
  });
}

std::vector<std::string> limits_of(const Overview& overview, std::string_view step_range) {
  const Run& run = overview.run();
  std::vector<std::string> limits;
  if (!run.timeline) {
    if (!run.summary.rows.empty())
      limits.emplace_back("A table has no timeline, so steps, overlap and idle gaps are unknown.");
    return limits;
  }
  if (run.format == kSnapshotFormat)
    return {
        "This is a memory snapshot, which has no ops: see 'warpsight memory' or the Memory page."};
  if (std::ranges::count(run.timeline->allocations, AllocationType::Failure, &Allocation::type) > 0)
    limits.emplace_back(
        "The program ran out of memory: see 'warpsight memory' or the Memory page.");
  if (const std::string failure = failure_of(run); !failure.empty())
    limits.push_back("The program " + failure + ", so this is only of what it did until then.");
  if (is_graph_capture(*overview.analysed)) return limits;
  add_limits_of_data(overview, limits);
  if (std::string note = replay_note(run); !note.empty()) limits.push_back(std::move(note));
  if (const Interval wait = overview.steps.unrecorded_work; wait.length() > 0) {
    limits.push_back(fmt::format(
        "The first {} are left out: the GPU was still running work that was launched earlier.",
        format_duration(wait.end)));
  }
  if (overview.steps.all.empty()) {
    limits.push_back(
        step_range.empty()
            ? "No steps were found: none is marked, and nothing that repeats is clearly a step."
            : "No steps were found: no range is named or matches " + std::string(step_range) + ".");
  } else if (overview.focus.steps == 0) {
    limits.emplace_back("No step is steady, so this is of the whole run. Profile more steps.");
  } else if (const auto cut = overview.steps.count(StepState::Partial); cut > 2) {
    limits.push_back(format_count(cut, "step") +
                     " are left out, since the trace lacks some of their work.");
  }
  const auto fact = [&run](std::string_view key) {
    return parse_integer(find_member(run.metadata, key).value_or(""));
  };
  const auto began = fact("recorder_start_ns");
  const auto ended = fact("recorder_end_ns");
  if (overview.focus.steps == 0 && began > 0 && ended > began && !is_fixed_window(run) &&
      (*ended - *began) / 4 > run.timeline->wall) {
    limits.push_back(fmt::format("The program ran for {}. These events cover only {} of that.",
                                 format_duration(*ended - *began),
                                 format_duration(run.timeline->wall)));
  }
  const Nanos after = run.timeline->wall -
                      overview.steps.steady_extent().value_or(Interval{0, run.timeline->wall}).end;
  if (after > overview.focus.total / 2)
    limits.push_back("The last " + format_duration(after) +
                     " follow the steady steps, and are left out.");
  return limits;
}

}  // namespace warpsight

#pragma once

#include <array>
#include <stop_token>
#include <string>
#include <vector>

#include "analysis/findings/finding.h"
#include "analysis/gpu/accounts.h"
#include "analysis/gpu/bound.h"
#include "analysis/path/changes.h"
#include "analysis/run/analysed_run.h"
#include "analysis/steps/focus.h"
#include "analysis/tables/class_times.h"

// Where the time of one run goes. docs/reference/overview.md defines the figures.
namespace warpsight {

struct GpuOverview {
  struct Idle {
    Nanos time = 0;
    std::int64_t gaps = 0;
  };

  ProcessId process{};
  std::string name;
  std::string model;
  // Of the whole run, from the first work to the end of the last.
  Interval span;
  TimeSplit split;
  Nanos communication = 0;
  Gaps gaps;
  std::array<Idle, kGapCauseCount> idle_by_cause;

  GpuAccount focus;
  std::vector<TimeSplit> steps;  // Of each step's window.

  const Idle& idle(GapCause cause) const { return idle_by_cause[index_of(cause)]; }
  Nanos overlapped_communication() const { return communication - split.exposed_communication; }
};

// Something to do to the program, with what it is predicted to gain.
struct Suggestion {
  std::string title;
  Nanos gain = 0;       // In a step, or in a run that has none.
  Changes question;     // Empty if what-if cannot be asked for it.
  std::string subject;  // The name of that question's target.
};

struct Citations;
struct DependencyGraph;

struct Overview {
  AnalysedRunPtr analysed;
  Steps steps;
  std::vector<std::string> step_range_choices;
  Focus focus;  // What the headline and the findings are about.

  Bound bound = Bound::Unknown;
  std::string headline;
  std::vector<std::string> limits;  // What cannot be said of this run, a sentence each.
  std::vector<Finding> findings;    // The most gain first, and set-up before the steps last.
  // These four are set by profile_overview(). The graph is null if dependencies are unknown, and
  // the ranks of a job share theirs and their changes.
  std::vector<Suggestion> changes;  // The three most worth making.
  std::shared_ptr<const DependencyGraph> graph;
  std::size_t place_in_graph = 0;
  Nanos graph_step_time = 0;  // What gains are a share of.

  std::vector<GpuOverview> gpus;
  std::size_t busiest_gpu = 0;  // In the focus.
  // For a trace with no GPU work.
  std::optional<HostAccount> host;
  std::vector<std::array<Nanos, kHostPartCount>> host_steps;

  std::vector<ClassTime> classes;  // Of the whole run.

  // Set for a stored overview, whose run has no events.
  std::shared_ptr<const Citations> citations;

  const Run& run() const { return *analysed->run; }
  // What a finding costs in the mean steady step, if there are several and it is about them.
  MaybeNanos in_a_step(const Finding& finding) const;
  // Where the time of the focus goes, on the busiest GPU or else on the host. Empty for a table.
  std::vector<TimePart> parts() const;
  // Where the time of one step goes, with idle time as one part.
  std::vector<TimePart> parts_of_step(std::size_t step, std::size_t gpu) const;
};

// `step_range` names or matches the range whose calls are the steps; leave it empty to have them
// found. Takes O(n log n) for n events.
Overview overview_of(AnalysedRunPtr analysed, std::string_view step_range = {},
                     const std::stop_token& stop = {});

}  // namespace warpsight

#pragma once

#include <array>
#include <stop_token>
#include <string>
#include <vector>

#include "analysis/analysed_run.h"
#include "analysis/names/kernel_classes.h"
#include "analysis/overview/find_steps.h"
#include "analysis/overview/finding.h"
#include "analysis/overview/gaps.h"
#include "analysis/overview/time_split.h"

// Where the time of one run goes. docs/overview.md defines the figures.
namespace warpsight {

struct GpuOverview {
  struct Idle {
    Nanos time = 0;
    std::int64_t gaps = 0;
  };

  ProcessId process{};
  std::string name;
  std::string model;
  Interval span;
  TimeSplit split;  // Of the span.
  Nanos communication = 0;
  Gaps gaps;
  Gap lead_in;  // From the start of the run to the span, so it is no part of idle time.
  std::array<Idle, kGapCauseCount> idle_by_cause;

  const Idle& idle(GapCause cause) const { return idle_by_cause[index_of(cause)]; }
  Nanos overlapped_communication() const { return communication - split.exposed_communication; }
};

struct StepOverview : Step {
  bool warm_up = false;
  MaybeNanos gpu_time;            // Of the work launched during the step.
  std::vector<TimeSplit> splits;  // Of the step's span, for each GPU.
};

struct Overview {
  AnalysedRunPtr analysed;
  std::string headline;
  std::vector<std::string> limits;  // What cannot be said of this run, a sentence each.
  std::vector<Finding> findings;    // Largest first.

  std::vector<GpuOverview> gpus;
  std::size_t busiest_gpu = 0;
  std::vector<ClassTime> classes;

  StepSource step_source = StepSource::None;
  std::string steps_found_how;
  std::vector<StepOverview> steps;
  std::vector<std::string> step_range_choices;
  // Of the steady steps.
  MaybeNanos step_mean;
  MaybeNanos step_median;

  const Run& run() const { return *analysed->run; }
};

// `step_range` names the range whose calls are the steps; leave it empty to have them found.
// Takes O(n log n) for n events.
Overview overview_of(AnalysedRunPtr analysed, std::string_view step_range = {},
                     const std::stop_token& stop = {});

// One sentence on what bounds the run. It follows from the split and the findings.
std::string headline_of(const Overview& overview);

}  // namespace warpsight

#pragma once

#include <vector>

#include "analysis/compare/comparison.h"

namespace warpsight {

// A run with its steps. A table has none.
struct SteppedRun {
  AnalysedRunPtr analysed;
  Steps steps;
  // What each step counts for in the step time that is compared. They add up to 1. Empty if the run
  // has no such step.
  std::vector<double> weights;
  // For MetricKey::TimePerCall, if the runs are compared by it.
  std::optional<std::int64_t> calls;

  const Run& run() const { return *analysed->run; }
  const Timeline& timeline() const { return *run().timeline; }
  std::int64_t whole_steps() const;
  // The weighted mean of the steps of one kind, or of all.
  MaybeNanos step_time(std::optional<StepKind> kind = {}) const;
};

// One execution: a single run, or the ranks of one job in their order. Ranks are never repeats of
// each other.
using Sample = std::vector<SteppedRun>;
using Samples = BothSides<std::vector<Sample>>;

// How many executions the runs are. Copies of one recording are one.
std::size_t sample_count(const std::vector<AnalysedRunPtr>& runs);
// Throws Error if a timeline lacks the chosen step range.
Samples samples_of(const Sides& sides, const CompareOptions& options);

// The step time of one kind of step in each sample. Empty if any run lacks it.
std::vector<Nanos> values_of(const std::vector<Sample>& samples, StepKind kind);
// Step time is the mean over ranks, wall time the longest, and the others are sums. Empty if any
// run lacks the figure.
std::vector<Nanos> values_of(const std::vector<Sample>& samples, MetricKey key);

// The runs of all of a side's samples.
std::vector<const SteppedRun*> runs_of(const std::vector<Sample>& samples);

template <class Test>
bool all_runs(const Samples& samples, const Test& test) {
  for (const std::vector<Sample>& side : samples) {
    for (const Sample& sample : side) {
      for (const SteppedRun& run : sample) {
        if (!test(run)) return false;
      }
    }
  }
  return true;
}

}  // namespace warpsight

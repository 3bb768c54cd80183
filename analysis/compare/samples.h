#pragma once

#include <vector>

#include "analysis/compare/comparison.h"
#include "analysis/overview/find_steps.h"
#include "analysis/overview/host_activity.h"

namespace warpsight {

// A run with its steps. A table has none.
struct SteppedRun {
  AnalysedRunPtr analysed;
  std::shared_ptr<const HostActivity> host;
  FoundSteps found;
  // What the step time is the mean of. Steps that were guessed from a repetition give none.
  std::vector<Interval> steady;
  std::size_t warm_up_steps = 0;

  const Run& run() const { return *analysed->run; }
  const Timeline& timeline() const { return *run().timeline; }
  std::int64_t whole_steps() const;
};

// One execution: a single run, or the ranks of one job in their order. Ranks are never repeats of
// each other.
using Sample = std::vector<SteppedRun>;
using Samples = BothSides<std::vector<Sample>>;

// How many executions the runs are.
std::size_t sample_count(const std::vector<AnalysedRunPtr>& runs);
// Throws Error if a timeline lacks the chosen step range.
Samples samples_of(const Sides& sides, const CompareOptions& options);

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

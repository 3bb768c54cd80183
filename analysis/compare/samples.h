#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include "analysis/compare/comparison.h"

namespace warpsight {

inline constexpr BothSides<std::string_view> kSideNames = {"Before", "After"};

// Tables do not tell ops from ranges, and some sources give neither a kind.
constexpr bool may_be_op(Kind kind) {
  return owns_work(kind) || kind == Kind::Other;
}

// A run with its steps. A table has none.
struct SteppedRun {
  AnalysedRunPtr analysed;
  Steps steps;
  // What each step counts for in the step time that is compared. They add up to 1. Empty if the run
  // has no such step.
  std::vector<double> weights;
  // The calls for MetricKey::TimePerCall, if the runs are compared by it.
  std::optional<std::int64_t> calls;

  const Run& run() const { return *analysed->run; }
  const Timeline& timeline() const { return *run().timeline; }
  Nanos wall() const { return totals().wall.value_or(0); }
  const Totals& totals() const { return analysed->totals; }
  // The weighted mean of the steps of one kind, or of all.
  MaybeNanos step_time(std::optional<StepKind> kind = {}) const;
};

// One execution: a single run, or the ranks of one job in their order. Ranks are never repeats of
// each other.
using Sample = std::vector<SteppedRun>;
using Samples = BothSides<std::vector<Sample>>;

// How many executions the runs are. Copies of one recording are one.
std::size_t sample_count(const std::vector<AnalysedRunPtr>& runs);
// The executions of each side, with their steps found and weighed. Throws Error if a timeline lacks
// the chosen step range.
Samples samples_of(const Sides& sides, const CompareOptions& options);

// The step time of one kind of step in each sample. Empty if any run lacks it.
std::vector<Nanos> values_of(const std::vector<Sample>& samples, StepKind kind);
// A figure in each sample. Step time is the mean over ranks, wall time the longest, and the others
// are sums. Empty if any run lacks the figure.
std::vector<Nanos> values_of(const std::vector<Sample>& samples, MetricKey key);

// The runs of all of a side's samples, and those of both sides.
std::vector<const SteppedRun*> runs_of(const std::vector<Sample>& samples);
std::vector<const SteppedRun*> runs_of(const Samples& samples);
std::vector<SteppedRun*> runs_to_change(Samples& samples);

template <class Test>
bool all_runs(const Samples& samples, const Test& test) {
  return std::ranges::all_of(runs_of(samples), [&](const SteppedRun* run) { return test(*run); });
}
template <class Test>
bool any_run(const Samples& samples, const Test& test) {
  return !all_runs(samples, std::not_fn(test));
}
// Whether every run has a timeline, a steady step, and a step with a weight.
bool all_are_traces(const Samples& samples);
bool all_have_steady_steps(const Samples& samples);
bool all_have_weights(const Samples& samples);
// Whether every run is a trace or the digest of one, and so has a wall time and may have steps.
bool all_are_timed(const Samples& samples);

}  // namespace warpsight

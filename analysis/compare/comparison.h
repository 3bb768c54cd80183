#pragma once

#include <memory>
#include <stop_token>

#include "analysis/compare/change.h"
#include "analysis/run/analysed_run.h"

// Before against after. docs/reference/comparing.md explains the rules.
namespace warpsight {

class Matching;
struct MemoryChange;

enum class Evidence : std::uint8_t { Runs, Steps, Single };
enum class MetricKey : std::uint8_t {
  StepTime,
  StepPeriod,   // A step with the time between it and the next.
  TimePerCall,  // In windows of fixed length: wall time over the calls of one row.
  Wall,
  GpuTime,
  CpuSelf,
};
inline constexpr std::array kMetricKeys = {MetricKey::StepTime,    MetricKey::StepPeriod,
                                           MetricKey::TimePerCall, MetricKey::Wall,
                                           MetricKey::GpuTime,     MetricKey::CpuSelf};

constexpr bool is_of_steps(MetricKey key) {
  return key == MetricKey::StepTime || key == MetricKey::StepPeriod;
}

std::string_view evidence_name(Evidence evidence);
std::string_view metric_name(MetricKey key);   // "gpu_time"
std::string_view metric_title(MetricKey key);  // "GPU time"

struct Comparison {
  struct Part {
    std::string_view key;
    std::string_view title;
    Nanos delta = 0;
    std::vector<Part> causes;  // Of GPU idle. They add up to it.
  };
  struct Warning {
    std::string_view code;
    std::string title;
    std::string message;
  };
  struct Side {
    std::vector<std::string> labels;  // Of its runs.
    std::string command;              // If `ab` ran it, with its commit.
    std::size_t samples = 0;
    std::size_t ranks = 1;
    std::vector<Nanos> steps;  // The lengths of all steady steps, shortest first.
    std::size_t warm_up_steps = 0;
    std::optional<std::int64_t> launches;  // Of kernels, in one sample.
  };
  // The steps of one kind, at the batches that both sides have.
  struct OfKind {
    StepKind kind = StepKind::Decode;
    MetricChange time;
    BothSides<std::optional<double>> tokens_per_second;  // Both or neither. Pauses count.
  };
  // Another figure of equal work that is called slower, and that the headline does not account for.
  struct Loss {
    std::string what;  // "wall time outside the steady steps"
    Nanos growth = 0;
    double share = 0;  // Of the figure that it is measured against.
  };

  // Of runs that `ab` made.
  struct Pairs {
    std::size_t count = 0;
    Design design = Design::Paired;
    std::optional<double> min_change;  // That the last pair was made for.
    std::size_t took_turns = 0;
    std::size_t sampled = 0;  // Of those, the ones that took only some of their steps in turns.
    std::string why_no_turns;
    std::int64_t recorded_steps = 0;  // Or 0 for whole runs.
    bool has_set_up = true;           // Before those steps.
    // Step time is that of later steps, with capture off. All else is of the recorded ones.
    bool are_timed = false;
    bool takes_out_lost = true;  // What other programs cost is not in the step time.
  };

  Verdict verdict = Verdict::Inconclusive;
  std::optional<MetricKey> headline;  // Empty if the sides have no figure in common.
  Evidence evidence = Evidence::Single;
  double min_change = kDefaultMinChange;
  bool is_unrelated = false;
  BothSides<Side> sides;
  std::optional<Pairs> pairs;
  std::array<MetricChange, kMetricKeys.size()> metrics;
  std::vector<OfKind> kinds;
  std::vector<Loss> other_losses;  // Largest share first.
  double uncompared_share = 0;     // Of steady time, in steps whose load the other side lacks.
  bool steps_are_guessed = false;
  double call_error = 0;  // The share of the calls in a window that its two ends may have cut.
  // The after side has not shown all of its work, so a gate cannot pass it.
  bool is_incomplete = false;
  bool has_failed_run = false;    // On either side.
  std::vector<Part> explanation;  // Adds up to the change in the headline.
  // If the others now wait for one rank: its number, and how much its own time has grown.
  std::optional<std::pair<std::int64_t, Nanos>> late_rank;
  std::vector<Warning> warnings;

  // All lists come largest change first.
  RowMeasure measure = RowMeasure::CpuSelf;
  bool by_step = false;
  RowChanges ops;      // By `measure`, each with its kernels or inner calls as children.
  RowChanges kernels;  // GPU time by kernel, whichever op launched it.
  RowChanges classes;  // GPU time by class, each with its kernels as children.
  RowChanges host;     // By host time, whatever `measure` is.
  RowChanges rows;     // All rows in one list by `measure`, without children.
  // By `measure` and without the layers inside, each with its ops as children. Repeated blocks are
  // one row, but for a block that changed alone. Empty unless both sides name their modules.
  RowChanges layers;
  std::optional<RowChange>
      changed_layer;  // The innermost that, as a whole, holds most of the change.
  // Which events of the first runs belong together. Null unless all runs have timelines.
  std::shared_ptr<const Matching> matching;
  std::shared_ptr<const MemoryChange> memory;  // Null unless all runs have allocations.

  const MetricChange& metric(MetricKey key) const { return metrics[index_of(key)]; }
  Design design() const { return pairs ? pairs->design : Design::Unpaired; }
  bool is_timed() const { return pairs && pairs->are_timed; }
  // The list that best explains the change. Its rows do not overlap.
  const RowChanges& main_rows() const;
  RowMeasure main_measure() const { return &main_rows() == &host ? host_measure() : measure; }
  // What `main_rows` are parts of. A table that was cut has more than its rows.
  MetricChange main_total() const;
  // The measure of `host`.
  RowMeasure host_measure() const {
    return measure == RowMeasure::GpuSelf ? RowMeasure::CpuSelf : measure;
  }
};

// The part of an explanation by which the timed steps changed more than the recorded ones.
inline constexpr std::string_view kUnrecordedPart = "unrecorded";

struct Sides {
  std::vector<AnalysedRunPtr> before;
  std::vector<AnalysedRunPtr> after;
};

struct CompareOptions {
  // The smallest relative change that matters. Empty for what `ab` was given, or else the default.
  std::optional<double> min_change;
  std::string step_range;  // The range whose calls are the steps, if chosen.
  bool assume_related = false;
  std::stop_token stop;
  bool wants_rows = true;  // Without them, only the verdict is worked out, which is much quicker.
};

// Compares two sides, neither of which may be empty.
Comparison compare(const Sides& sides, const CompareOptions& options = {});

}  // namespace warpsight

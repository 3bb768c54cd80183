#pragma once

#include <memory>
#include <stop_token>

#include "analysis/analysed_run.h"
#include "analysis/compare/change.h"

// Before against after. docs/comparing.md explains the rules.
namespace warpsight {

class Matching;

enum class Evidence : std::uint8_t { Runs, Steps, Single };
// In the order in which they are tried as the headline.
enum class MetricKey : std::uint8_t { StepTime, Wall, GpuTime, CpuSelf };
inline constexpr std::array kMetricKeys = {MetricKey::StepTime, MetricKey::Wall, MetricKey::GpuTime,
                                           MetricKey::CpuSelf};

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
    std::size_t samples = 0;
    std::vector<Nanos> steps;  // The lengths of all steady steps, shortest first.
    std::size_t warm_up_steps = 0;
    std::optional<std::int64_t> launches;  // Of kernels, in one sample.
  };

  Verdict verdict = Verdict::Inconclusive;
  std::optional<MetricKey> headline;  // Empty if the sides have no figure in common.
  Evidence evidence = Evidence::Single;
  double min_change = kDefaultMinChange;
  bool is_unrelated = false;
  BothSides<Side> sides;
  std::array<MetricChange, kMetricKeys.size()> metrics;
  std::vector<Part> explanation;  // Adds up to the change in the headline.
  std::vector<Warning> warnings;

  // All lists come largest change first.
  RowMeasure measure = RowMeasure::CpuSelf;
  bool by_step = false;
  std::vector<RowChange> ops;  // By `measure`, each with its kernels or inner calls as children.
  std::vector<RowChange> kernels;  // The same GPU time, whichever op launched it.
  std::vector<RowChange> host;     // By host time, whatever `measure` is.
  std::vector<RowChange> rows;     // All of them in one list by `measure`, without children.
  // Which events of the first runs belong together. Null unless all runs have timelines.
  std::shared_ptr<const Matching> matching;

  const MetricChange& metric(MetricKey key) const { return metrics[index_of(key)]; }
  // The list that best explains the change. Its rows do not overlap.
  const std::vector<RowChange>& main_rows() const;
  RowMeasure main_measure() const { return &main_rows() == &host ? host_measure() : measure; }
  // What `main_rows` are parts of. A table that was cut has more than its rows.
  MetricChange main_total() const;
  // The measure of `host`.
  RowMeasure host_measure() const {
    return measure == RowMeasure::GpuSelf ? RowMeasure::CpuSelf : measure;
  }
};

struct Sides {
  std::vector<AnalysedRunPtr> before;
  std::vector<AnalysedRunPtr> after;
};

struct CompareOptions {
  double min_change = kDefaultMinChange;  // The smallest relative change that matters.
  std::string step_range;                 // The range whose calls are the steps, if chosen.
  bool assume_related = false;
  std::stop_token stop;
};

// Neither side may be empty.
Comparison compare(const Sides& sides, const CompareOptions& options = {});

enum class Gate : std::uint8_t { Pass, Regression, CannotJudge };
// Whether the headline grew by more than the share `allowed`.
Gate judge_gate(const Comparison& comparison, double allowed);

}  // namespace warpsight

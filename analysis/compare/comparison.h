#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/analysed_run.h"

// Before against after. docs/comparing.md explains the rules.
namespace warpsight {

enum class Verdict : std::uint8_t { Faster, Slower, Same, Inconclusive };
enum class Evidence : std::uint8_t { Runs, Steps, Single };
enum class Match : std::uint8_t { Same, Added, Removed, Unknown, Ambiguous };
// In the order in which they are tried as the headline.
enum class MetricKey : std::uint8_t { StepTime, Wall, GpuTime, CpuSelf };
inline constexpr std::array kMetricKeys = {MetricKey::StepTime, MetricKey::Wall, MetricKey::GpuTime,
                                           MetricKey::CpuSelf};

std::string_view verdict_name(Verdict verdict);
std::string_view evidence_name(Evidence evidence);
std::string_view match_name(Match match);
std::string_view metric_name(MetricKey key);   // "gpu_time"
std::string_view metric_title(MetricKey key);  // "GPU time"

struct MetricChange {
  MaybeNanos before;
  MaybeNanos after;
  // The 95 % interval of the change, with three or more runs a side.
  std::optional<Interval> interval;
  Verdict verdict = Verdict::Inconclusive;
  bool data_missing = false;  // Lost data could explain the change.

  MaybeNanos delta() const { return before && after ? MaybeNanos(*after - *before) : std::nullopt; }
  // After over before.
  std::optional<double> ratio() const;
};

struct RowChange {
  std::string name;
  std::string short_name;
  Kind kind = Kind::Other;
  Match match = Match::Same;
  std::optional<OpRow> before;
  std::optional<OpRow> after;
  // The time that rows are ranked by. An added or removed row counts as zero where it is absent.
  MetricChange time;
};

// What rows are ranked by: self GPU time if both sides have it, and so on.
enum class RowMeasure : std::uint8_t { GpuSelf, CpuSelf, CpuTotal };

struct Comparison {
  struct Part {
    std::string_view key;
    std::string_view title;
    Nanos delta = 0;
  };
  struct Warning {
    std::string_view code;
    std::string title;
    std::string message;
  };

  Verdict verdict = Verdict::Inconclusive;
  std::optional<MetricKey> headline;  // Empty if the sides have no figure in common.
  Evidence evidence = Evidence::Single;
  std::array<MetricChange, kMetricKeys.size()> metrics;
  std::vector<Part> explanation;  // Adds up to the change in the headline.
  std::vector<Warning> warnings;
  RowMeasure measure = RowMeasure::CpuSelf;
  std::vector<RowChange> rows;  // Largest change first.
  std::size_t before_samples = 0;
  std::size_t after_samples = 0;

  const MetricChange& metric(MetricKey key) const { return metrics[index_of(key)]; }
};

struct Sides {
  std::vector<AnalysedRunPtr> before;
  std::vector<AnalysedRunPtr> after;
};

inline constexpr double kDefaultMinChange = 0.02;

// `min_change` is the smallest relative change that matters. Neither side may be empty.
Comparison compare(const Sides& sides, double min_change = kDefaultMinChange);

// "wall time fell by 33.7 %"
std::string headline_sentence(const Comparison& comparison);
// What the verdict rests on, in a sentence.
std::string evidence_sentence(const Comparison& comparison);
// "The change is made up of compute −114.2 ms, GPU idle +12.2 ms." Empty if there is no
// explanation.
std::string explanation_sentence(const Comparison& comparison);

enum class Gate : std::uint8_t { Pass, Regression, CannotJudge };
// Whether the headline grew by more than the share `allowed`.
Gate judge_gate(const Comparison& comparison, double allowed);

}  // namespace warpsight

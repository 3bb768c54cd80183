#include "analysis/compare/comparison.h"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "analysis/compare/explanation.h"
#include "analysis/compare/rows.h"
#include "analysis/compare/samples.h"
#include "analysis/compare/warnings.h"
#include "analysis/units.h"

namespace warpsight {
namespace {

template <class Enum>
std::string_view name_at(Enum value, std::initializer_list<std::string_view> names) {
  return names.begin()[index_of(value)];
}

std::vector<MaybeNanos> values_of(const std::vector<Sample>& samples, MetricKey key) {
  std::vector<MaybeNanos> values;
  values.reserve(samples.size());
  for (const Sample& sample : samples) values.push_back(value_of(sample, key));
  return values;
}

bool has_warning(const Comparison& comparison, std::string_view code) {
  return std::ranges::count(comparison.warnings, code, &Comparison::Warning::code) > 0;
}

}  // namespace

std::string_view verdict_name(Verdict verdict) {
  return name_at(verdict, {"faster", "slower", "same", "inconclusive"});
}

std::string_view evidence_name(Evidence evidence) {
  return name_at(evidence, {"runs", "steps", "single"});
}

std::string_view match_name(Match match) {
  return name_at(match, {"same", "added", "removed", "unknown", "ambiguous"});
}

std::string_view metric_name(MetricKey key) {
  return name_at(key, {"step_time", "wall", "gpu_time", "cpu_self"});
}

std::string_view metric_title(MetricKey key) {
  return name_at(key, {"Step time", "Wall time", "GPU time", "Self CPU time"});
}

std::optional<double> MetricChange::ratio() const {
  if (!delta() || *before <= 0) return std::nullopt;
  return static_cast<double>(*after) / static_cast<double>(*before);
}

Comparison compare(const Sides& sides, double min_change) {
  const std::vector<Sample> before = samples_of(sides.before);
  const std::vector<Sample> after = samples_of(sides.after);
  Comparison result{.warnings = comparability_warnings(sides),
                    .before_samples = before.size(),
                    .after_samples = after.size()};
  const bool gpu_missing = has_warning(result, "missing_gpu_events");
  for (const MetricKey key : kMetricKeys) {
    MetricChange& change = result.metrics[index_of(key)];
    change = judge_change(values_of(before, key), values_of(after, key), min_change);
    change.data_missing = gpu_missing || lost_data_explains(sides, change);
    const bool totals_of_unequal_steps = key != MetricKey::StepTime &&
                                         result.headline == MetricKey::StepTime &&
                                         has_warning(result, "different_steps");
    if (change.data_missing || totals_of_unequal_steps) change.verdict = Verdict::Inconclusive;
    if (!result.headline && change.delta()) result.headline = key;
  }
  if (result.headline) {
    const MetricChange& headline = result.metric(*result.headline);
    result.verdict = headline.verdict;
    const bool has_steps = sides.before[0]->steps.size() > 1 && sides.after[0]->steps.size() > 1;
    result.evidence = headline.interval ? Evidence::Runs
                      : has_steps       ? Evidence::Steps
                                        : Evidence::Single;
    result.explanation = explain_change(sides, *result.headline, *headline.delta());
  }
  result.measure = result.metric(MetricKey::GpuTime).delta()   ? RowMeasure::GpuSelf
                   : result.metric(MetricKey::CpuSelf).delta() ? RowMeasure::CpuSelf
                                                               : RowMeasure::CpuTotal;
  result.rows = compare_rows(before, after, result.measure);
  return result;
}

std::string headline_sentence(const Comparison& comparison) {
  if (!comparison.headline) return "the two sides have no total in common";
  const MetricChange& change = comparison.metric(*comparison.headline);
  const std::string_view what =
      name_at(*comparison.headline, {"step time", "wall time", "GPU time", "self CPU time"});
  if (*change.delta() == 0) return fmt::format("{} did not change", what);
  const std::string amount = change.ratio() ? format_share(std::abs(*change.ratio() - 1))
                                            : format_duration(*change.delta());
  return fmt::format("{} {} by {}", what, *change.delta() < 0 ? "fell" : "rose", amount);
}

std::string evidence_sentence(const Comparison& comparison) {
  if (!comparison.headline) return "Only rows can be compared.";
  const MetricChange& change = comparison.metric(*comparison.headline);
  if (change.data_missing) return "Missing or doubtful data could explain the change.";
  if (change.interval) {
    return fmt::format("{} runs against {}: the 95 % interval of the change is {} to {}.",
                       comparison.before_samples, comparison.after_samples,
                       format_change(change.interval->begin), format_change(change.interval->end));
  }
  const bool one_each = comparison.before_samples == 1 && comparison.after_samples == 1;
  return fmt::format(
      "{}, so noise is unmeasured{}. Three runs a side give an interval.",
      one_each ? "One run a side" : "Too few runs",
      comparison.verdict == Verdict::Inconclusive ? " and a small change is not called" : "");
}

std::string explanation_sentence(const Comparison& comparison) {
  std::string parts;
  for (const Comparison::Part& part : comparison.explanation) {
    if (part.delta != 0)
      parts +=
          fmt::format("{}{} {}", parts.empty() ? "" : ", ", part.title, format_change(part.delta));
  }
  return parts.empty() ? parts : "The change is made up of " + parts + ".";
}

Gate judge_gate(const Comparison& comparison, double allowed) {
  if (!comparison.headline) return Gate::CannotJudge;
  const MetricChange& change = comparison.metric(*comparison.headline);
  if (change.data_missing) return Gate::CannotJudge;
  if (static_cast<double>(*change.delta()) <= allowed * static_cast<double>(*change.before))
    return Gate::Pass;
  if (comparison.verdict == Verdict::Inconclusive) return Gate::CannotJudge;
  return comparison.verdict == Verdict::Slower ? Gate::Regression : Gate::Pass;
}

}  // namespace warpsight

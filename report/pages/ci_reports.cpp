#include "report/pages/ci_reports.h"

#include <algorithm>

#include <fmt/core.h>

#include "analysis/compare/wording.h"
#include "base/statistics.h"
#include "base/text.h"
#include "report/pages/json_values.h"

namespace warpsight {
namespace {

std::string benchmark_name(const Comparison& comparison, const std::string& given) {
  return given.empty() ? std::string(metric_name(*comparison.headline)) : valid_utf8(given);
}

double ratio_at(Nanos delta, const MetricChange& change) {
  return 1 + share_of(delta, *change.before);
}

}  // namespace

const MetricChange* trusted_headline(const Comparison& comparison) {
  if (!comparison.headline || comparison.is_unrelated) return nullptr;
  const MetricChange& change = comparison.metric(*comparison.headline);
  return change.data_missing || !change.ratio() ? nullptr : &change;
}

std::string summary_json(const Comparison& comparison) {
  constexpr std::size_t kRows = 5;
  const MetricChange* change = trusted_headline(comparison);
  Json report = new_report();
  report["verdict"] = verdict_name(comparison.verdict);
  report["summary"] = verdict_title(comparison) + ": " + headline_sentence(comparison);
  report["detail"] = evidence_sentence(comparison);
  report["headline"] = comparison.headline ? Json(metric_name(*comparison.headline)) : Json();
  report["before_ns"] = change ? json_of(change->before) : Json();
  report["after_ns"] = change ? json_of(change->after) : Json();
  report["change"] = change ? Json(*change->ratio() - 1) : Json();
  report["interval"] = change && change->interval
                           ? Json::array({share_of(change->interval->begin, *change->before),
                                          share_of(change->interval->end, *change->before)})
                           : Json();
  report["min_change"] = comparison.min_change;
  report["runs_a_side"] =
      std::min(comparison.sides[kBefore].samples, comparison.sides[kAfter].samples);
  Json& warnings = report["warnings"] = Json::array();
  for (const Comparison::Warning& warning : comparison.warnings)
    warnings.push_back(
        {{"code", warning.code}, {"message", warning.title + ". " + warning.message}});
  Json& rows = report["largest_changes"] = Json::array();
  for (const RowChange* row : first_rows(comparison.main_rows(), kRows)) {
    rows.push_back({{"short_name", row->short_name},
                    {"delta_ns", json_of(row->ranked().delta())},
                    {"is_per_step", row->by_step},
                    {"verdict", verdict_name(row->ranked().verdict)}});
  }
  return print(report);
}

std::string bencher_json(const Comparison& comparison, const std::string& name, int version) {
  const MetricChange* change = trusted_headline(comparison);
  if (change == nullptr) return print(Json::object());
  const auto [quickest, slowest] = std::ranges::minmax(change->samples[kAfter]);
  Json ratio = {{"value", *change->ratio()}};
  if (change->interval) {
    ratio["lower_value"] = ratio_at(change->interval->begin, *change);
    ratio["upper_value"] = ratio_at(change->interval->end, *change);
  }
  const Json measures = {
      {"latency", {{"value", *change->after}, {"lower_value", quickest}, {"upper_value", slowest}}},
      {"ratio", ratio}};
  Json report;
  report[benchmark_name(comparison, name)] =
      version == 0 ? measures : Json::array({Json{{"measures", measures}}});
  return print(report);
}

std::string github_benchmark_json(const Comparison& comparison, const std::string& name) {
  const MetricChange* change = trusted_headline(comparison);
  if (change == nullptr) return print(Json::array());
  const std::string summary = verdict_title(comparison) + ": " + headline_sentence(comparison);
  Json ratio = {{"name", benchmark_name(comparison, name) + " (after / before)"},
                {"unit", "ratio"},
                {"value", *change->ratio()},
                {"extra", summary}};
  if (change->interval)
    ratio["range"] =
        fmt::format("± {:.4f}", share_of(change->interval->length(), *change->before) / 2);
  const Json time = {{"name", benchmark_name(comparison, name)},
                     {"unit", "ms"},
                     {"value", static_cast<double>(*change->after) / 1e6},
                     {"extra", summary}};
  return print(Json::array({time, ratio}));
}

}  // namespace warpsight

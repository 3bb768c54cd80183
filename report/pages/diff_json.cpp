#include "analysis/compare/evidence.h"
#include "analysis/compare/wording.h"
#include "report/pages/diff_report.h"
#include "report/pages/json_values.h"
#include "report/pages/memory_json.h"
#include "report/tables/op_columns.h"

namespace warpsight {
namespace {

Json interval_of(const MetricChange& change) {
  return change.interval ? Json::array({change.interval->begin, change.interval->end}) : Json();
}

Json figures_of(const MetricChange& change) {
  return {{"before_ns", json_of(change.before)},
          {"after_ns", json_of(change.after)},
          {"delta_ns", json_of(change.delta())}};
}

Json metric_json(const MetricChange& change) {
  Json object = figures_of(change);
  object["interval_ns"] = interval_of(change);
  object["verdict"] = verdict_name(change.verdict);
  object["before_runs_ns"] = change.samples[kBefore];
  object["after_runs_ns"] = change.samples[kAfter];
  return object;
}

Json kinds_json(const std::vector<Comparison::OfKind>& kinds) {
  Json list = Json::array();
  for (const Comparison::OfKind& of : kinds) {
    Json& object = list.emplace_back(Json{{"kind", step_kind_name(of.kind)}});
    object.update(metric_json(of.time));
    const auto& [before, after] = of.tokens_per_second;
    object["before_tokens_per_second"] = before ? Json(*before) : Json();
    object["after_tokens_per_second"] = after ? Json(*after) : Json();
  }
  return list;
}

Json parts_json(const std::vector<Comparison::Part>& parts) {
  Json list = Json::array();
  for (const Comparison::Part& part : parts) {
    Json& object = list.emplace_back(Json{{"part", part.key}, {"delta_ns", part.delta}});
    if (!part.causes.empty()) object["causes"] = parts_json(part.causes);
  }
  return list;
}

Json pairs_json(const Comparison& comparison) {
  if (!comparison.pairs) return {};
  const Comparison::Pairs& pairs = *comparison.pairs;
  return {{"count", pairs.count},
          {"took_turns", pairs.took_turns},
          {"why_no_turns", pairs.why_no_turns.empty() ? Json() : Json(pairs.why_no_turns)},
          {"is_timed", pairs.are_timed},
          {"recorded_steps", pairs.recorded_steps > 0 ? Json(pairs.recorded_steps) : Json()}};
}

Json members_json(const std::vector<RowChange::Member>& members) {
  Json list = Json::array();
  for (const RowChange::Member& member : members)
    list.push_back({{"name", *member.name}, {"calls", member.calls}});
  return list;
}

Json row_json(const RowChange& row) {
  Json object;
  object["name"] = row.name;
  object["short_name"] = row.short_name;
  object["kind"] = kind_name(row.kind);
  object["match"] = match_name(row.match);
  object["reason"] = row.reason;
  object.update(figures_of(row.time));
  object["per_step"] = row.per_step.delta() ? figures_of(row.per_step) : Json();
  object["per_call"] = row.per_call().delta() ? figures_of(row.per_call()) : Json();
  object["interval_ns"] = interval_of(row.ranked());
  object["verdict"] = verdict_name(row.ranked().verdict);
  object["on_path"] = row.is_on_path() ? Json(*row.is_on_path()) : Json();
  object["on_path_before_ns"] = json_of(row.on_path[kBefore]);
  object["on_path_after_ns"] = json_of(row.on_path[kAfter]);
  object["before_members"] = members_json(row.members[kBefore]);
  object["after_members"] = members_json(row.members[kAfter]);
  for (const RowChange& child : row.children) object["children"].push_back(row_json(child));
  return object;
}

void add_layer_keys(const RowChange& row, Json& object) {
  object["class"] = json_of(text_or_unknown(row.layer_class));
  object["path"] =
      row.layer_class.empty() && row.layer_path.empty() ? Json() : Json(row.layer_path);
}

Json rows_json(const RowChanges& rows, std::size_t limit) {
  Json list = Json::array();
  for (std::size_t i = 0; i < std::min(limit, rows.size()); ++i) list.push_back(row_json(rows[i]));
  return list;
}

}  // namespace

std::string diff_json(const Comparison& comparison, std::size_t row_limit) {
  Json report = new_report();
  report["before_runs"] = comparison.sides[kBefore].labels;
  report["after_runs"] = comparison.sides[kAfter].labels;
  report["verdict"] = verdict_name(comparison.verdict);
  report["headline"] = comparison.headline ? Json(metric_name(*comparison.headline)) : Json();
  report["summary"] = verdict_title(comparison) + ": " + headline_sentence(comparison);
  report["evidence"] = evidence_name(comparison.evidence);
  report["pairs"] = pairs_json(comparison);
  report["min_change"] = comparison.min_change;
  report["detectable_change"] = report["runs_needed"] = nullptr;
  if (comparison.headline && !comparison.is_unrelated &&
      !comparison.metric(*comparison.headline).data_missing) {
    const MetricChange& headline = comparison.metric(*comparison.headline);
    report["detectable_change"] = detectable_change(headline, comparison.min_change);
    const std::optional<std::size_t> needed = runs_needed(headline, comparison.min_change);
    if (needed && comparison.verdict == Verdict::Inconclusive) report["runs_needed"] = *needed;
  }
  for (const MetricKey key : kMetricKeys)
    report["metrics"][std::string(metric_name(key))] = metric_json(comparison.metric(key));
  report["memory"] = json_of_memory_change(comparison.memory.get(), row_limit);
  report["step_kinds"] = kinds_json(comparison.kinds);
  report["explanation"] = parts_json(comparison.explanation);
  Json& warnings = report["warnings"] = Json::array();
  for (const auto& warning : comparison.warnings)
    warnings.push_back(
        {{"code", warning.code}, {"message", warning.title + ". " + warning.message}});
  const MetricChange& cpu = comparison.metric(MetricKey::CpuSelf);
  const MetricChange& gpu = comparison.metric(MetricKey::GpuTime);
  const auto before_columns = op_columns({.cpu_self = cpu.before, .gpu_time = gpu.before});
  const auto after_columns = op_columns({.cpu_self = cpu.after, .gpu_time = gpu.after});
  Json rows = rows_json(comparison.rows, row_limit);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const RowChange& row = comparison.rows[i];
    rows[i]["before"] = row.before ? json_of(*row.before, before_columns) : Json();
    rows[i]["after"] = row.after ? json_of(*row.after, after_columns) : Json();
  }
  report["rows"] = std::move(rows);
  report["ops"] = rows_json(comparison.ops, row_limit);
  report["classes"] = rows_json(comparison.classes, row_limit);
  Json& layers = report["layers"] = rows_json(comparison.layers, row_limit);
  for (std::size_t i = 0; i < layers.size(); ++i) add_layer_keys(comparison.layers[i], layers[i]);
  Json& changed = report["changed_layer"];
  if (comparison.changed_layer) {
    changed = row_json(*comparison.changed_layer);
    add_layer_keys(*comparison.changed_layer, changed);
  }
  report["host"] = rows_json(comparison.host, row_limit);
  return print(report);
}

}  // namespace warpsight

#include "app/workflow/reports/json_reports.h"

#include "analysis/tables/op_columns.h"
#include "analysis/tables/reading_grids.h"
#include "app/workflow/reports/json_values.h"

namespace warpsight {
namespace {

using warpsight::json_of;

Json json_of(const std::vector<Attribute>& attributes) {
  Json object = Json::object();
  for (const Attribute& attribute : attributes) object[attribute.name] = attribute.text;
  return object;
}

Json json_of(const OpRow& row, const std::vector<ColumnOf<OpRow>>& columns) {
  Json object;
  for (const ColumnOf<OpRow>& column : columns)
    object[column.heading.key] = json_of(column.value(row));
  if (!row.attributes.empty()) object["attributes"] = json_of(row.attributes);
  return object;
}

Json json_of(const MetricChange& change) {
  Json object;
  object["before_ns"] = json_of(change.before);
  object["after_ns"] = json_of(change.after);
  object["delta_ns"] = json_of(change.delta());
  object["interval_ns"] =
      change.interval ? Json::array({change.interval->begin, change.interval->end}) : Json();
  object["verdict"] = verdict_name(change.verdict);
  return object;
}

Json diagnostics_of(const Run& run) {
  Json list = Json::array();
  for (const Diagnostic& diagnostic : run.diagnostics.all()) {
    Json& object = list.emplace_back();
    object["code"] = trouble_code(diagnostic.trouble);
    object["severity"] = severity_name(severity_of(diagnostic.trouble));
    object["count"] = diagnostic.count;
    object["message"] = diagnostic.message;
    object["places"] = diagnostic.places;
  }
  return list;
}

Json identity_of(const IndexedRun& run) {
  Json object;
  object["index"] = run.index;
  object["label"] = run.analysed.run->label;
  object["source"] = run.analysed.run->source;
  return object;
}

Json info_of(const IndexedRun& indexed) {
  const Run& run = *indexed.analysed.run;
  const Totals& totals = indexed.analysed.totals;
  Json object = identity_of(indexed);
  object["format"] = run.format;
  object["rank"] = json_of(run.rank);
  object["has_timeline"] = run.timeline.has_value();
  object["events"] = totals.events;
  object["wall_ns"] = json_of(totals.wall);
  object["step_time_ns"] = json_of(step_time(indexed.analysed.steps));
  object["gpu_time_ns"] = json_of(totals.gpu_time);
  object["gpu_busy_ns"] = json_of(totals.gpu_busy);
  object["cpu_self_ns"] = json_of(totals.cpu_self);
  for (const Kind kind : kKinds) {
    Json& total = object["totals"][std::string(kind_name(kind))];
    total["count"] = json_of(totals.of(kind).count);
    total["ns"] = json_of(totals.of(kind).time);
  }
  object["devices"] = Json::array();
  for (const Device& device : run.devices)
    object["devices"].push_back({{"index", device.index}, {"name", device.name}});
  object["measurements"] = json_of(measurement_grid(run));
  for (std::size_t i = 0; i < run.measurements.size(); ++i)
    object["measurements"][i]["attributes"] = json_of(run.measurements[i].attributes);
  object["metrics"] = json_of(metric_grid(run));
  object["diagnostics"] = diagnostics_of(run);
  return object;
}

}  // namespace

std::string info_json(const std::vector<IndexedRun>& runs) {
  Json report = new_report();
  for (const IndexedRun& run : runs) report["runs"].push_back(info_of(run));
  return print(report);
}

std::string table_json(const std::vector<IndexedRun>& runs) {
  Json report = new_report();
  for (const IndexedRun& run : runs) {
    const OpTable& table = run.analysed.table;
    const auto columns = op_columns(table);
    Json object = identity_of(run);
    object["cpu_self_ns"] = json_of(table.cpu_self);
    object["gpu_time_ns"] = json_of(table.gpu_time);
    object["diagnostics"] = diagnostics_of(*run.analysed.run);
    Json& rows = object["rows"] = Json::array();
    for (const OpRow& row : table.rows) rows.push_back(json_of(row, columns));
    report["runs"].push_back(std::move(object));
  }
  return print(report);
}

std::string diff_json(const Sides& sides, const Comparison& comparison, std::size_t row_limit) {
  Json report = new_report();
  for (const AnalysedRunPtr& run : sides.before) report["before_runs"].push_back(run->run->label);
  for (const AnalysedRunPtr& run : sides.after) report["after_runs"].push_back(run->run->label);
  report["verdict"] = verdict_name(comparison.verdict);
  report["headline"] = comparison.headline ? Json(metric_name(*comparison.headline)) : Json();
  report["evidence"] = evidence_name(comparison.evidence);
  for (const MetricKey key : kMetricKeys)
    report["metrics"][std::string(metric_name(key))] = json_of(comparison.metric(key));
  report["explanation"] = Json::array();
  for (const Comparison::Part& part : comparison.explanation)
    report["explanation"].push_back({{"part", part.key}, {"delta_ns", part.delta}});
  report["warnings"] = Json::array();
  for (const Comparison::Warning& warning : comparison.warnings) {
    report["warnings"].push_back(
        {{"code", warning.code}, {"message", warning.title + ". " + warning.message}});
  }
  const MetricChange& cpu = comparison.metric(MetricKey::CpuSelf);
  const MetricChange& gpu = comparison.metric(MetricKey::GpuTime);
  const auto before_columns = op_columns({.cpu_self = cpu.before, .gpu_time = gpu.before});
  const auto after_columns = op_columns({.cpu_self = cpu.after, .gpu_time = gpu.after});
  Json& rows = report["rows"] = Json::array();
  for (const RowChange& row : comparison.rows) {
    if (rows.size() == row_limit) break;
    Json& object = rows.emplace_back();
    object["name"] = row.name;
    object["short_name"] = row.short_name;
    object["kind"] = kind_name(row.kind);
    object["match"] = match_name(row.match);
    object["delta_ns"] = json_of(row.time.delta());
    object["before"] = row.before ? json_of(*row.before, before_columns) : Json();
    object["after"] = row.after ? json_of(*row.after, after_columns) : Json();
  }
  return print(report);
}

std::string query_json(const Grid& grid) {
  Json report = new_report();
  report["columns"] = Json::array();
  for (const Heading& heading : grid.headings) report["columns"].push_back(heading.key);
  report["rows"] = json_of(grid);
  return print(report);
}

}  // namespace warpsight

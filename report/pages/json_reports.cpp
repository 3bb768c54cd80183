#include "report/pages/json_reports.h"

#include "report/pages/json_values.h"
#include "report/tables/op_columns.h"
#include "report/tables/reading_grids.h"

namespace warpsight {
namespace {

Json diagnostics_of(const Run& run) {
  Json list = Json::array();
  for (const Diagnostic& diagnostic : run.diagnostics.all()) {
    list.push_back({{"code", code_name(diagnostic.code)},
                    {"severity", severity_name(severity_of(diagnostic.code))},
                    {"count", diagnostic.count},
                    {"message", diagnostic.message},
                    {"places", diagnostic.places}});
  }
  return list;
}

Json identity_of(const IndexedRun& indexed) {
  const Run& run = *indexed.analysed.run;
  return {{"index", indexed.index}, {"label", run.label}, {"source", run.source}};
}

Json info_of(const IndexedRun& indexed) {
  const Run& run = *indexed.analysed.run;
  const Totals& totals = indexed.analysed.totals;
  Json object = identity_of(indexed);
  object["format"] = run.format;
  object["rank"] = json_of(run.rank);
  object["has_timeline"] = run.timeline.has_value();
  object["events"] = totals.events;
  object["samples"] = run.timeline ? run.timeline->samples.size() : 0;
  object["wall_ns"] = json_of(totals.wall);
  object["step_time_ns"] = json_of(indexed.analysed.steps.mean);
  object["step_source"] = source_code(indexed.analysed.steps.source);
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

std::string query_json(const Grid& grid) {
  Json report = new_report();
  report["columns"] = Json::array();
  for (const Heading& heading : grid.headings) report["columns"].push_back(heading.key);
  report["rows"] = json_of(grid);
  return print(report);
}

}  // namespace warpsight

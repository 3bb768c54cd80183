#pragma once

#include <string>

#include <nlohmann/json.hpp>

#include "analysis/tables/op_table.h"
#include "report/tables/columns.h"

// What the JSON of every report is made of.
namespace warpsight {

using Json = nlohmann::ordered_json;

inline Json json_of(const Cell& cell) {
  if (const auto* text = std::get_if<std::string>(&cell)) return *text;
  if (const auto* integer = std::get_if<std::int64_t>(&cell)) return *integer;
  if (const auto* real = std::get_if<double>(&cell)) return *real;
  return nullptr;
}

inline Json json_of(std::optional<std::int64_t> value) {
  return json_of(to_cell(value));
}

inline Json json_of(const Grid& grid) {
  Json rows = Json::array();
  for (const std::vector<Cell>& cells : grid.rows) {
    Json& row = rows.emplace_back(Json::object());
    for (std::size_t i = 0; i < cells.size(); ++i) row[grid.headings[i].key] = json_of(cells[i]);
  }
  return rows;
}

inline Json json_of(const std::vector<Attribute>& attributes) {
  Json object = Json::object();
  for (const Attribute& attribute : attributes) object[attribute.name] = attribute.text;
  return object;
}

template <class Row>
Json object_of(const Row& row, const std::vector<ColumnOf<Row>>& columns) {
  Json object;
  for (const auto& [heading, value] : columns) object[heading.key] = json_of(value(row));
  return object;
}

inline Json json_of(const OpRow& row, const std::vector<ColumnOf<OpRow>>& columns) {
  Json object = object_of(row, columns);
  if (!row.attributes.empty()) object["attributes"] = json_of(row.attributes);
  return object;
}

inline Json new_report() {
  return {{"schema", 1}};
}

inline std::string print(const Json& report) {
  return report.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace warpsight

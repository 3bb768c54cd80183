#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

// One description of a column drives the Qt models and the text, Markdown, CSV and JSON output.
namespace warpsight {

enum class Unit : std::uint8_t {
  Text,
  Name,  // Text from a profile: Markdown shows it as code.
  Number,
  Count,
  Duration,
  Moment,  // From the start of the run, to the microsecond.
  Change,
  Bytes,
  ByteChange,
  Share,
  Ratio,
  Decimal,
  Flops,
  FlopRate,
  ByteRate,
};

// Empty when the value is unknown.
using Cell = std::variant<std::monostate, std::int64_t, double, std::string>;

template <class T>
Cell to_cell(const std::optional<T>& value) {
  return value ? Cell(*value) : Cell();
}
inline Cell text_or_unknown(const std::string& text) {
  return text.empty() ? Cell() : Cell(text);
}

std::string format_cell(const Cell& cell, Unit unit);
// Unknown values come last in either direction.
bool sorts_before(const Cell& a, const Cell& b, bool descending);

struct Heading {
  std::string key;  // In JSON and CSV, and for --sort.
  std::string title;
  Unit unit = Unit::Text;

  bool is_text() const { return unit == Unit::Text || unit == Unit::Name; }
};

template <class Row>
struct ColumnOf {
  Heading heading;
  std::function<Cell(const Row&)> value;
};

// A table that is ready to print.
struct Grid {
  std::vector<Heading> headings;
  std::vector<std::vector<Cell>> rows;
};

template <class Row, class Rows = std::vector<Row>>
Grid to_grid(const std::vector<ColumnOf<Row>>& columns, const Rows& rows) {
  Grid grid;
  for (const ColumnOf<Row>& column : columns) grid.headings.push_back(column.heading);
  for (const Row& row : rows) {
    std::vector<Cell>& cells = grid.rows.emplace_back();
    for (const ColumnOf<Row>& column : columns) cells.push_back(column.value(row));
  }
  return grid;
}

// The columns with these keys, in this order.
template <class Row>
std::vector<ColumnOf<Row>> pick(const std::vector<ColumnOf<Row>>& columns,
                                const std::vector<std::string>& keys) {
  std::vector<ColumnOf<Row>> picked;
  for (const std::string& key : keys) {
    for (const ColumnOf<Row>& column : columns) {
      if (column.heading.key == key) picked.push_back(column);
    }
  }
  return picked;
}

// Leaves out the columns that are unknown in every row.
template <class Row, class Rows = std::vector<Row>>
std::vector<ColumnOf<Row>> without_empty(std::vector<ColumnOf<Row>> columns, const Rows& rows) {
  std::erase_if(columns, [&](const ColumnOf<Row>& column) {
    for (const Row& row : rows) {
      if (!std::holds_alternative<std::monostate>(column.value(row))) return false;
    }
    return !rows.empty();
  });
  return columns;
}

}  // namespace warpsight

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "storage/import/text/scan/line.h"
#include "storage/import/text/table/header.h"
#include "storage/import/text/values/units.h"

namespace warpsight::text {

// The cells of one row, by the keys of their columns. A value is empty if the table has no such
// column or the cell has no value. Reading a bad one throws BadValue.
struct Row {
  const Header& header;
  const NumberStyle& style;
  const std::vector<std::string>& cells;
  Place place;

  std::string_view text(std::string_view key) const {
    const auto index = header.index_of(key);
    return index ? std::string_view(cells[*index]) : std::string_view();
  }
  // Throws BadValue if the table has no such column. An empty name does occur.
  std::string_view name() const {
    if (!header.has("name"))
      throw BadValue("Rows have no name, since their table has no Name column", cells.front());
    return text("name");
  }
  MaybeNanos time(std::string_view key) const {
    return read_time(text(key), header.unit_of(key), style);
  }
  std::optional<std::int64_t> bytes(std::string_view key, SizeBase size_base) const {
    return read_bytes(text(key), header.unit_of(key), size_base, style);
  }
  std::optional<std::int64_t> count(std::string_view key) const {
    return read_count(text(key), style);
  }

  // The columns with these keys ("one|two") and the unknown ones, where they have a value.
  std::vector<Attribute> attributes(std::string_view keys) const;
};

}  // namespace warpsight::text

#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace warpsight::text {

// Where a line stands, counted from 1.
struct Place {
  std::int64_t line = 0;
  std::int64_t cell = 0;  // Of a notebook, or 0.

  std::string describe() const {
    const std::string where = "line " + std::to_string(line);
    return cell == 0 ? where : "cell " + std::to_string(cell) + ", " + where;
  }
};

// The text is valid until the next line is read.
struct Line {
  std::string_view text;
  Place place;
};

}  // namespace warpsight::text

#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace warpsight::text {

struct Heading {
  std::string text;  // Empty if there is none.
  // Set as a heading ("## x", "=== x ===", underlined) or naming a side ("before", "baseline"),
  // as against a line that only happens to stand above the table.
  bool is_marked = false;
};

// The nearest marked heading, or else the nearest line that could serve. `above` is nearest first.
Heading find_heading(const std::vector<std::string_view>& above);

// Whether `line` could name something: short, with words, and not a sentence or a log message.
bool could_be_label(std::string_view line);

}  // namespace warpsight::text

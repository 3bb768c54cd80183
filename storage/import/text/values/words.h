#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"

namespace warpsight::text {

constexpr bool is_blank(char c) {
  return c == ' ' || c == '\t';
}
constexpr bool is_letter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

// `text` without any of `characters` at either end.
std::string_view strip(std::string_view text, std::string_view characters);

std::vector<std::string_view> split_at(std::string_view text, char separator);
std::vector<std::string_view> split_words(std::string_view text);
// Splits at tabs and at two blanks or more, which is how aligned columns are set apart.
std::vector<std::string_view> split_at_gaps(std::string_view text);

// From the start of `first` to the end of `last`, which are views of one string.
inline std::string_view spanning(std::string_view first, std::string_view last) {
  return {first.data(), static_cast<std::size_t>(last.data() - first.data()) + last.size()};
}

// The text of `line` in front of `part`, which is a view of it.
inline std::string_view in_front_of(std::string_view part, std::string_view line) {
  return line.substr(0, static_cast<std::size_t>(part.data() - line.data()));
}

// Only the letters, digits and "%" of `title`, in lower case, so that respellings compare equal.
std::string title_key(std::string_view title);

// The three tests below take a `list` written as "one|two|three".
bool is_one_of(std::string_view text, std::string_view list);
bool starts_with_any(std::string_view text, std::string_view list);
bool contains_any(std::string_view text, std::string_view list);

// A line of dashes or the like: "-----  ---", "+---+---+", "|:--|--:|", "=====".
bool is_rule(std::string_view line);
// A line that stands for rows left out: "...", "[...]".
bool is_ellipsis(std::string_view line);
// The start or end of a Markdown code block.
bool is_fence(std::string_view line);

}  // namespace warpsight::text

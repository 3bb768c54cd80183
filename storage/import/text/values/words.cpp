#include "storage/import/text/values/words.h"

#include <algorithm>

#include "base/text.h"

namespace warpsight::text {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;

template <class Test>
bool any_in_list(std::string_view list, const Test& test) {
  for (std::size_t bar = list.find('|'); bar != kNowhere; bar = list.find('|')) {
    if (test(list.substr(0, bar))) return true;
    list.remove_prefix(bar + 1);
  }
  return test(list);
}

template <class Test>
std::vector<std::string_view> split_where(std::string_view text, const Test& ends_piece) {
  std::vector<std::string_view> pieces;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (is_blank(text[at])) continue;
    const std::size_t first = at;
    while (at < text.size() && !ends_piece(at)) ++at;
    pieces.push_back(text.substr(first, at - first));
  }
  return pieces;
}

}  // namespace

std::string_view strip(std::string_view text, std::string_view characters) {
  const std::size_t first = text.find_first_not_of(characters);
  if (first == kNowhere) return {};
  return text.substr(first, text.find_last_not_of(characters) - first + 1);
}

std::vector<std::string_view> split_at(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (std::size_t end = text.find(separator); end != kNowhere; end = text.find(separator)) {
    pieces.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  pieces.push_back(text);
  return pieces;
}

std::vector<std::string_view> split_words(std::string_view text) {
  return split_where(text, [&](std::size_t at) { return is_blank(text[at]); });
}

std::vector<std::string_view> split_at_gaps(std::string_view text) {
  return split_where(text, [&](std::size_t at) {
    if (text[at] != ' ') return text[at] == '\t';
    return at + 1 == text.size() || is_blank(text[at + 1]);
  });
}

std::string title_key(std::string_view title) {
  std::string kept = to_lower(title);
  std::erase_if(kept, [](char c) { return !is_letter(c) && !is_digit(c) && c != '%'; });
  return kept;
}

bool is_one_of(std::string_view text, std::string_view list) {
  return any_in_list(list, [&](std::string_view item) { return text == item; });
}

bool starts_with_any(std::string_view text, std::string_view list) {
  return any_in_list(list, [&](std::string_view item) { return text.starts_with(item); });
}

bool contains_any(std::string_view text, std::string_view list) {
  return any_in_list(list, [&](std::string_view item) { return contains(text, item); });
}

bool is_rule(std::string_view line) {
  if (line.find_first_not_of("-=_*+|: \t") != kNowhere) return false;
  return std::ranges::count_if(line, [](char c) { return !is_blank(c) && c != '|'; }) >= 3;
}

bool is_ellipsis(std::string_view line) {
  line = strip(line, " \t[]()|#,;");
  return line == "…" || line == kUndecodable ||
         (line.size() >= 3 && line.find_first_not_of(". \t|") == kNowhere);
}

bool is_fence(std::string_view line) {
  return starts_with_any(trim(line), "```|~~~");
}

}  // namespace warpsight::text

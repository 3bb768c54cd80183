#include "storage/import/text/values/numbers.h"

#include <algorithm>

#include "base/text.h"
#include "storage/import/text/values/words.h"

namespace warpsight::text {
namespace {

constexpr char kNoMark = 0;
constexpr char kUnclear = '?';

std::size_t digits_at(std::string_view text, std::size_t at) {
  std::size_t count = 0;
  while (at + count < text.size() && is_digit(text[at + count])) ++count;
  return count;
}

bool is_sign_at(std::string_view text, std::size_t at) {
  return at < text.size() && (text[at] == '-' || text[at] == '+');
}

// The length of the sign at `at` that could stand between two groups of digits.
std::size_t separator_length(std::string_view text, std::size_t at) {
  if (text.substr(at).starts_with(kUndecodable)) return kUndecodable.size();
  return text[at] == '.' || text[at] == ',' || text[at] == ' ' || text[at] == '\'' ? 1 : 0;
}

// The length of the number that `text` begins with, or 0.
std::size_t number_length(std::string_view text) {
  std::size_t at = is_sign_at(text, 0) ? 1 : 0;
  if (text.substr(at).starts_with('.')) ++at;
  if (digits_at(text, at) == 0) return 0;
  at += digits_at(text, at);
  for (bool past_mark = false; at < text.size();) {
    const std::size_t separator = separator_length(text, at);
    const std::size_t digits = separator == 0 ? 0 : digits_at(text, at + separator);
    const bool is_mark = text[at] == '.' || text[at] == ',';
    if (digits == 0 || (!is_mark && (digits != 3 || past_mark))) break;
    past_mark = past_mark || is_mark;
    at += separator + digits;
  }
  if (at < text.size() && (text[at] == 'e' || text[at] == 'E')) {
    const std::size_t exponent = at + (is_sign_at(text, at + 1) ? 2 : 1);
    if (digits_at(text, exponent) > 0) at = exponent + digits_at(text, exponent);
  }
  return at;
}

char other_mark(char mark) {
  return mark == '.' ? ',' : '.';
}

// What `number` alone says that its decimal mark is.
char own_decimal_mark(std::string_view number) {
  if (is_sign_at(number, 0)) number.remove_prefix(1);
  const std::size_t last = number.find_last_of(".,");
  if (last == std::string_view::npos) return kNoMark;
  const char mark = number[last];
  const std::string_view whole = number.substr(0, last);
  if (whole.find(mark) != std::string_view::npos) return other_mark(mark);
  const std::size_t group = number.size() - last - 1;
  // Some East Asian locales group digits in fours.
  const bool could_group = (group == 3 || (group == 4 && mark == ',')) && !whole.empty() &&
                           whole.size() <= group && whole[0] != '0' &&
                           digits_at(whole, 0) == last && digits_at(number, last + 1) == group;
  return could_group ? kUnclear : mark;
}

}  // namespace

std::optional<Quantity> split_quantity(std::string_view text) {
  const std::size_t length = number_length(text);
  if (length == 0) return std::nullopt;
  std::string_view unit = trim(text.substr(length));
  const bool has_lost_blank =
      unit.starts_with(kUndecodable) && unit != kUndecodable && unit != "\uFFFDs";
  if (has_lost_blank) unit.remove_prefix(kUndecodable.size());
  const auto belongs_in_unit = [](char c) {
    return is_letter(c) || c == '%' || c == '/' || !is_ascii(c);
  };
  if (!std::ranges::all_of(unit, belongs_in_unit)) return std::nullopt;
  return Quantity{text.substr(0, length), unit, has_lost_blank};
}

bool is_missing(std::string_view text) {
  if (text.empty()) return true;
  if (text.size() > 5 || is_digit(text[0])) return false;
  return is_one_of(to_lower(text), "-|--|—|–|\uFFFD|nan|-nan|nan%|-nan%|inf%|n/a|#n/a");
}

std::size_t longest_run_of_numbers(std::string_view line) {
  std::size_t longest = 0;
  std::size_t run = 0;
  while (!line.empty()) {
    const std::string_view word = line.substr(0, line.find_first_of(" \t,;|\""));
    line.remove_prefix(std::min(word.size() + 1, line.size()));
    if (word.empty()) continue;
    run = split_quantity(word) ? run + 1 : 0;
    longest = std::max(longest, run);
  }
  return longest;
}

void NumberStyle::learn(std::string_view number) {
  const char mark = own_decimal_mark(number);
  if (mark == '.') ++points_;
  if (mark == ',') ++commas_;
}

void NumberStyle::learn_from_count(std::string_view number) {
  // "12.000" may be a count that went through a float.
  if (own_decimal_mark(number) != kUnclear || number.ends_with(".000")) return learn(number);
  ++(contains(number, ",") ? points_ : commas_);
}

char NumberStyle::decimal_mark_for_unclear(std::string_view number) const {
  // A few odd cells do not unsettle a table.
  constexpr std::size_t kMajority = 20;
  if (points_ > kMajority * commas_) return '.';
  if (commas_ > kMajority * points_) return ',';
  const bool assumed = fallback_ == Fallback::English ||
                       (fallback_ == Fallback::PointIsDecimal && contains(number, "."));
  if (assumed && commas_ == 0) return '.';
  throw BadValue(
      "A number could be read two ways, since its mark may group thousands or start a fraction; "
      "write it with a decimal point and no grouping",
      number);
}

std::string NumberStyle::plain(std::string_view number) const {
  char mark = own_decimal_mark(number);
  if (mark == kUnclear) mark = decimal_mark_for_unclear(number);
  std::string out;
  for (std::size_t at = 0; at < number.size(); ++at) {
    const char c = number[at];
    if (c == mark) {
      out += '.';
    } else if (const std::size_t separator = separator_length(number, at)) {
      at += separator - 1;
      // Indian grouping has pairs, though never at the end.
      const std::size_t digits = digits_at(number, at + 1);
      const bool is_pair = digits == 2 && at + 3 < number.size() && number[at + 3] == c;
      if (digits != 3 && digits != 4 && !is_pair) throw BadValue("A number is malformed", number);
    } else {
      out += c;
    }
  }
  return out;
}

}  // namespace warpsight::text

#include "base/text.h"

#include <algorithm>
#include <limits>

#include <unicode/unistr.h>
#include <unicode/utf8.h>

namespace warpsight {
namespace {

constexpr std::string_view kEscapeLetters = "bfnrt";
constexpr std::string_view kEscapedCharacters = "\b\f\n\r\t";

std::string_view take_digits(std::string_view& text) {
  std::size_t count = 0;
  while (count < text.size() && is_digit(text[count])) ++count;
  const std::string_view digits = text.substr(0, count);
  text.remove_prefix(count);
  return digits;
}

bool take(std::string_view& text, char c) {
  if (!text.starts_with(c)) return false;
  text.remove_prefix(1);
  return true;
}

// The code unit of a "\uXXXX" at the start of `text`.
std::optional<char16_t> unicode_escape(std::string_view text) {
  if (text.size() < 6 || !text.starts_with("\\u")) return std::nullopt;
  std::uint16_t unit = 0;
  if (std::from_chars(text.data() + 2, text.data() + 6, unit, 16).ptr != text.data() + 6) return {};
  return unit;
}

}  // namespace

std::string_view trim(std::string_view text) {
  const auto is_blank = [](char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; };
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text.empty() ? std::string_view() : text;
}

std::string to_lower(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

std::optional<std::int64_t> parse_scaled(std::string_view text, int shift) {
  const bool negative = take(text, '-');
  if (!negative) take(text, '+');
  const std::string_view whole = take_digits(text);
  const std::string_view fraction = take(text, '.') ? take_digits(text) : std::string_view();
  if (whole.empty() && fraction.empty()) return std::nullopt;
  std::int64_t exponent = 0;
  if (take(text, 'e') || take(text, 'E')) {
    take(text, '+');
    const auto written = parse_integer(text);
    if (!written) return std::nullopt;
    exponent = std::clamp<std::int64_t>(*written, -400, 400);
  } else if (!text.empty()) {
    return std::nullopt;
  }

  const auto digit = [&](std::size_t at) {
    if (at < whole.size()) return whole[at] - '0';
    return at - whole.size() < fraction.size() ? fraction[at - whole.size()] - '0' : 0;
  };
  const std::int64_t point = static_cast<std::int64_t>(whole.size()) + exponent + shift;
  if (point < 0) return 0;
  std::int64_t value = 0;
  for (std::size_t at = 0; at < static_cast<std::size_t>(point); ++at) {
    if (value >= std::numeric_limits<std::int64_t>::max() / 10) return std::nullopt;
    value = value * 10 + digit(at);
  }
  if (digit(static_cast<std::size_t>(point)) >= 5) ++value;
  return negative ? -value : value;
}

std::string valid_utf8(std::string_view bytes) {
  // Nearly all text is ASCII, and some is decoded for each event.
  if (std::ranges::all_of(bytes, is_ascii)) return std::string(bytes);
  std::string text;
  icu::UnicodeString::fromUTF8(bytes).toUTF8String(text);
  return text;
}

char32_t take_character(std::string_view& bytes) {
  const auto* units = reinterpret_cast<const std::uint8_t*>(bytes.data());
  const auto size = static_cast<int>(std::min<std::size_t>(bytes.size(), U8_MAX_LENGTH));
  int length = 0;
  UChar32 character = 0;
  U8_NEXT_OR_FFFD(units, length, size, character);  // NOLINT(bugprone-inc-dec-in-conditions)
  bytes.remove_prefix(static_cast<std::size_t>(length));
  return static_cast<char32_t>(character);
}

void append_utf8(std::string& out, char32_t code_point) {
  icu::UnicodeString(static_cast<UChar32>(code_point)).toUTF8String(out);
}

std::string json_quote(std::string_view text) {
  std::string out = "\"";
  for (const char c : valid_utf8(text)) {
    const auto byte = static_cast<unsigned char>(c);
    if (c == '"' || c == '\\') {
      out += {'\\', c};
    } else if (byte >= 0x20) {
      out += c;
    } else if (const std::size_t at = kEscapedCharacters.find(c); at != std::string_view::npos) {
      out += {'\\', kEscapeLetters[at]};
    } else {
      out += {'\\', 'u', '0', '0', "01"[byte >> 4], "0123456789abcdef"[byte & 15]};
    }
  }
  out += '"';
  return out;
}

std::string json_unquote(std::string_view json) {
  if (json.size() < 2 || json.front() != '"') return std::string(json);
  std::string_view rest = json.substr(1, json.size() - 2);
  std::string out;
  while (true) {
    const std::size_t slash = rest.find('\\');
    out += rest.substr(0, slash);
    if (slash == std::string_view::npos || slash + 1 == rest.size()) return out;
    rest.remove_prefix(slash);
    if (unicode_escape(rest)) {
      icu::UnicodeString units;  // One character may take two.
      for (; const auto unit = unicode_escape(rest); rest.remove_prefix(6)) units.append(*unit);
      units.toUTF8String(out);
    } else {
      const std::size_t at = kEscapeLetters.find(rest[1]);
      out += at == std::string_view::npos ? rest[1] : kEscapedCharacters[at];
      rest.remove_prefix(2);
    }
  }
}

}  // namespace warpsight

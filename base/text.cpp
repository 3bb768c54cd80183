#include "base/text.h"

#include <algorithm>
#include <limits>

namespace warpsight {
namespace {

constexpr char32_t kReplacement = 0xFFFD;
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
std::optional<char32_t> unicode_escape(std::string_view text) {
  if (text.size() < 6 || !text.starts_with("\\u")) return std::nullopt;
  std::uint32_t unit = 0;
  if (std::from_chars(text.data() + 2, text.data() + 6, unit, 16).ptr != text.data() + 6) return {};
  return unit;
}

}  // namespace

std::string_view trim(std::string_view text) {
  const std::size_t first = text.find_first_not_of(" \t\r\n");
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(" \t\r\n") - first + 1);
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

std::size_t utf8_length(std::string_view text) {
  if (text.empty()) return 0;
  const auto byte = [&](std::size_t at) { return static_cast<unsigned char>(text[at]); };
  const unsigned lead = byte(0);
  if (lead < 0x80) return 1;
  if (lead < 0xC2 || lead > 0xF4) return 0;
  const std::size_t length = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  if (text.size() < length) return 0;
  // The range of the second byte rules out overlong forms, surrogates and values past U+10FFFF.
  const unsigned low = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
  const unsigned high = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
  if (byte(1) < low || byte(1) > high) return 0;
  for (std::size_t at = 2; at < length; ++at) {
    if ((byte(at) & 0xC0) != 0x80) return 0;
  }
  return length;
}

std::string valid_utf8(std::string_view text) {
  std::string out;
  std::size_t copied = 0;
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t length = utf8_length(text.substr(at));
    if (length == 0) {
      out += text.substr(copied, at - copied);
      append_utf8(out, kReplacement);
      copied = ++at;
    }
    at += length;
  }
  out += text.substr(copied);
  return out;
}

void append_utf8(std::string& out, char32_t code_point) {
  const bool surrogate = code_point >= 0xD800 && code_point < 0xE000;
  const char32_t c = surrogate || code_point > 0x10FFFF ? kReplacement : code_point;
  if (c < 0x80) {
    out += static_cast<char>(c);
    return;
  }
  const unsigned tail = c < 0x800 ? 1 : c < 0x10000 ? 2 : 3;
  out += static_cast<char>((0xFF80U >> tail) | (c >> (6 * tail)));
  for (unsigned left = tail; left-- > 0;) {
    out += static_cast<char>(0x80 | ((c >> (6 * left)) & 0x3F));
  }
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
    if (auto unit = unicode_escape(rest)) {
      rest.remove_prefix(6);
      const char32_t low = unicode_escape(rest).value_or(0);
      if (*unit >= 0xD800 && *unit < 0xDC00 && low >= 0xDC00 && low < 0xE000) {
        unit = 0x10000 + ((*unit - 0xD800) << 10) + (low - 0xDC00);
        rest.remove_prefix(6);
      }
      append_utf8(out, *unit);
    } else {
      const std::size_t at = kEscapeLetters.find(rest[1]);
      out += at == std::string_view::npos ? rest[1] : kEscapedCharacters[at];
      rest.remove_prefix(2);
    }
  }
}

}  // namespace warpsight

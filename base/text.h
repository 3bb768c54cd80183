#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace warpsight {

constexpr bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

constexpr bool is_ascii(char c) {
  return static_cast<unsigned char>(c) < 0x80;
}
// False for the second and later bytes of a UTF-8 character.
constexpr bool begins_character(char byte) {
  return (static_cast<unsigned char>(byte) & 0xC0U) != 0x80;
}
inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

std::string_view trim(std::string_view text);
std::string to_lower(std::string_view text);

// The whole of `text` as a decimal integer.
inline std::optional<std::int64_t> parse_integer(std::string_view text) {
  std::int64_t value = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (error != std::errc() || stop != end) return std::nullopt;
  return value;
}

// "7" for "7.0" or "7.000", as an id reads once it has gone through pandas or JavaScript.
inline std::string_view without_zero_fraction(std::string_view number) {
  const std::size_t last = number.find_last_not_of('0');
  const bool has_one = last != std::string_view::npos && last > 0 && last + 1 < number.size() &&
                       number[last] == '.' && is_digit(number[last - 1]);
  return has_one ? number.substr(0, last) : number;
}

// A decimal number such as "-12.5" or "1e3", times 10^shift, rounded to nearest. It never passes
// through a double, which at epoch scale resolves only 250 ns. Empty if it is not a number or
// does not fit.
std::optional<std::int64_t> parse_scaled(std::string_view text, int shift);

// All text in the model is valid UTF-8. Bytes that are not become this character, U+FFFD, whichever
// format they come in.
inline constexpr std::string_view kUndecodable = "\uFFFD";
std::string valid_utf8(std::string_view bytes);
// Takes the first character off `bytes`, which must not be empty. Decodes as valid_utf8() does.
char32_t take_character(std::string_view& bytes);
void append_utf8(std::string& out, char32_t code_point);

// `text` as a JSON string, quotes included.
std::string json_quote(std::string_view text);
// The text of a JSON string, given with its quotes. Any other JSON value is returned as it is.
std::string json_unquote(std::string_view json);

}  // namespace warpsight

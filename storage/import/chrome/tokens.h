#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "base/text.h"
#include "storage/model/ids.h"

// Reading raw JSON tokens in place. The text is padded, so a fixed length can always be compared.
namespace warpsight::chrome {

template <std::size_t Size>
bool begins(const char* text, const char (&prefix)[Size]) {
  return std::memcmp(text, prefix, Size - 1) == 0;
}

// simdjson's tokens run up to the next one.
inline std::string_view without_trailing_blanks(std::string_view token) {
  while (!token.empty() && static_cast<unsigned char>(token.back()) <= ' ') token.remove_suffix(1);
  return token;
}

inline std::string_view without_quotes(std::string_view token) {
  return token.size() >= 2 && token.front() == '"' ? token.substr(1, token.size() - 2) : token;
}

// An id, a pid or a tid, however it is written.
inline std::string_view plain_id(std::string_view token) {
  return without_zero_fraction(without_quotes(without_trailing_blanks(token)));
}

// Adds the digits at `at` to `value`, and returns where they end. The caller bounds their number.
inline const char* read_digits(const char* at, std::uint64_t& value) {
  for (; is_digit(*at); ++at) value = value * 10 + static_cast<std::uint64_t>(*at - '0');
  return at;
}

// From here on, nanoseconds come close to the end of 63 bits.
inline constexpr std::uint64_t kTooManyMicroseconds = 9'000'000'000'000'000;

// Microseconds, as a number or a string, in nanoseconds.
inline MaybeNanos parse_microseconds(std::string_view token) {
  std::uint64_t value = 0;
  const char* end = token.data() + token.size();
  const char* point = read_digits(token.data(), value);
  const auto whole = point - token.data();
  // The two forms that PyTorch writes.
  if (whole > 0 && whole <= 16 && value < kTooManyMicroseconds) {
    if (point == end) return static_cast<Nanos>(value * 1000);
    if (*point == '.' && end - point == 4 && read_digits(point + 1, value) == end)
      return static_cast<Nanos>(value);
  }
  return parse_scaled(trim(without_quotes(token)), 3);
}

}  // namespace warpsight::chrome

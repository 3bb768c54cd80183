#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/time.h"

// Figures for people: three or four significant digits and a unit.
namespace warpsight {

inline constexpr std::string_view kUnknown = "–";

std::string format_duration(Nanos duration);   // "12.62 ms"
std::string format_change(Nanos change);       // "−100.7 ms", always with a sign
std::string format_count(std::int64_t count);  // "26,933"
std::string format_count(std::int64_t count, std::string_view noun);  // "1 step", "3 steps"
std::string format_bytes(std::int64_t bytes);                         // "1.50 MiB"
std::string format_share(double share);                               // "28.3 %"
std::string format_decimal(double value);                             // "4.74"
// In powers of 1000: "12.50 GB/s" for the unit "B/s".
std::string format_scaled(double value, std::string_view unit);
// After over before, as "21.0× faster" or "1.40 % slower".
std::string format_ratio(double ratio);
// A moment, with the digits that tell it from its neighbours `resolution` away.
std::string format_time(Nanos time, Nanos resolution);

// A title for the middle of a sentence. "GPU" stays as it is.
std::string mid_sentence(std::string_view title);

// "1.5ms", "20 us", "2s" or "0". Any other number without a unit is refused.
MaybeNanos parse_duration(std::string_view text);

}  // namespace warpsight

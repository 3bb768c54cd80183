#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "storage/import/text/values/numbers.h"
#include "storage/model/ids.h"
#include "storage/model/summary.h"

namespace warpsight::text {

// What a tool means by "KB": PyTorch and nvprof count in 1024s, the Nsight tools in 1000s.
enum class SizeBase { Decimal = 1000, Binary = 1024 };

// The power of ten that turns `unit` into nanoseconds, if it is a unit of time.
std::optional<int> time_shift(std::string_view unit);
// The bytes in one `unit`, if it is a unit of size.
std::optional<double> bytes_in(std::string_view unit, SizeBase size_base);

// The three readers below take a value as printed, with `unit` for when it has none of its own.
// They are empty for a missing value and throw BadValue for a bad one.
MaybeNanos read_time(std::string_view text, std::string_view unit, const NumberStyle& style);
std::optional<std::int64_t> read_bytes(std::string_view text, std::string_view unit,
                                       SizeBase size_base, const NumberStyle& style);
// `text` times 10^shift, which must be whole if `shift` is 0.
std::optional<std::int64_t> read_count(std::string_view text, const NumberStyle& style,
                                       int shift = 0);

// Fills in the text, and for a number its value in a unit with no prefix: "6.14" in "Kbyte/block"
// is 6140 "byte/block", and "2.14" in "cycle/nsecond" or "Ghz" is 2.14e9 "cycle/second".
void set_reading(Metric& metric, std::string_view text, std::string_view unit, SizeBase size_base,
                 const NumberStyle& style);

// Whether `word` is a unit as Nsight Compute writes them.
bool is_metric_unit(std::string_view word);

}  // namespace warpsight::text

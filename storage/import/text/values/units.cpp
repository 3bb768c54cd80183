#include "storage/import/text/values/units.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/text.h"
#include "storage/import/text/values/words.h"
#include "storage/model/timeline.h"

namespace warpsight::text {
namespace {

constexpr std::string_view kCountedThings =
    "cycle|inst|warp|block|thread|sector|request|register|pass|cluster|branch|branches|wavefront";

struct BaseUnit {
  std::string name;
  double factor = 1;
};

std::optional<int> power_of_prefix(char lower_case) {
  const std::size_t at = std::string_view("kmgtp").find(lower_case);
  if (at == std::string_view::npos) return std::nullopt;
  return static_cast<int>(at) + 1;
}

// For a unit with no "/" in it.
std::optional<BaseUnit> base_unit(std::string_view unit, SizeBase size_base) {
  if (const auto shift = time_shift(unit)) return BaseUnit{"second", std::pow(10.0, *shift - 9)};
  if (const auto bytes = bytes_in(unit, size_base)) return BaseUnit{"byte", *bytes};
  if (unit == "mW") return BaseUnit{"W", 1e-3};
  if (unit == "%" || is_one_of(unit, kCountedThings)) return BaseUnit{std::string(unit)};
  const std::string lower = to_lower(unit);
  if (lower == "hz") return BaseUnit{"cycle/second"};
  const auto power = lower.empty() ? std::nullopt : power_of_prefix(lower[0]);
  if (!power) return std::nullopt;
  const std::string rest = lower.substr(1);
  if (rest == "hz") return BaseUnit{"cycle/second", std::pow(1000.0, *power)};
  if (is_one_of(rest, kCountedThings)) return BaseUnit{rest, std::pow(1000.0, *power)};
  return std::nullopt;
}

BaseUnit without_prefixes(std::string_view unit, SizeBase size_base) {
  BaseUnit whole;
  for (const std::string_view part : split_at(unit, '/')) {
    const BaseUnit base = base_unit(part, size_base).value_or(BaseUnit{std::string(part)});
    const bool is_first = part.data() == unit.data();
    whole.name += is_first ? base.name : "/" + base.name;
    whole.factor = is_first ? base.factor : whole.factor / base.factor;
  }
  return whole;
}

Quantity quantity_of(std::string_view text, std::string_view unit) {
  const auto quantity = split_quantity(text);
  if (!quantity) throw BadValue("A cell is not a number", text);
  return {quantity->number, quantity->unit.empty() ? unit : quantity->unit,
          quantity->has_lost_blank};
}

double to_double(const std::string& plain) {
  double value = 0;
  const char* first = plain.data() + (plain.starts_with('+') ? 1 : 0);
  if (std::from_chars(first, plain.data() + plain.size(), value).ec != std::errc()) {
    throw BadValue("A number is out of range", plain);
  }
  return value;
}

}  // namespace

std::optional<int> time_shift(std::string_view unit) {
  const std::string lower = to_lower(unit);
  if (is_one_of(lower, "ns|nsec|nsecond|nanosecond|nanoseconds")) return 0;
  // The micro sign, the Greek letter in both cases, and the micro sign of Windows-1252.
  if (is_one_of(lower, "us|µs|μs|Μs|\uFFFDs|usec|usecond|microsecond|microseconds")) return 3;
  if (is_one_of(lower, "ms|msec|msecond|millisecond|milliseconds")) return 6;
  if (is_one_of(lower, "s|sec|second|seconds")) return 9;
  return std::nullopt;
}

std::optional<double> bytes_in(std::string_view unit, SizeBase size_base) {
  const std::string lower = to_lower(unit);
  if (is_one_of(lower, "b|byte|bytes")) return 1;
  const auto power = lower.empty() ? std::nullopt : power_of_prefix(lower[0]);
  if (!power || !is_one_of(lower.substr(1), "b|ib|byte|bytes")) return std::nullopt;
  return std::pow(static_cast<double>(lower[1] == 'i' ? SizeBase::Binary : size_base), *power);
}

MaybeNanos read_time(std::string_view text, std::string_view unit, const NumberStyle& style) {
  if (is_missing(text)) return std::nullopt;
  if (text == "0") return 0;
  const Quantity quantity = quantity_of(text, unit);
  const bool is_seconds =
      style.has_lost_blanks() && !quantity.has_lost_blank && text.ends_with("\uFFFDs");
  const auto shift = time_shift(is_seconds ? "s" : quantity.unit);
  if (!shift) throw BadValue("A time has no known unit, in its cell or in its column's head", text);
  const MaybeNanos time = parse_scaled(style.plain(quantity.number), *shift);
  if (!time || *time > kMaxTime || *time < -kMaxTime)
    throw BadValue("A time is out of range", text);
  return time;
}

std::optional<std::int64_t> read_bytes(std::string_view text, std::string_view unit,
                                       SizeBase size_base, const NumberStyle& style) {
  if (is_missing(text)) return std::nullopt;
  if (text == "0") return 0;
  const Quantity quantity = quantity_of(text, unit);
  const auto factor = bytes_in(quantity.unit, size_base);
  if (!factor)
    throw BadValue("A size has no known unit, in its cell or in its column's head", text);
  const double bytes = to_double(style.plain(quantity.number)) * *factor;
  if (std::abs(bytes) > 1e18) throw BadValue("A size is out of range", text);
  return std::llround(bytes);
}

std::optional<std::int64_t> read_count(std::string_view text, const NumberStyle& style, int shift) {
  if (is_missing(text)) return std::nullopt;
  const Quantity quantity = quantity_of(text, "");
  const std::string plain = style.plain(quantity.number);
  const auto count = parse_scaled(plain, shift);
  if (!count || *count < 0 || !quantity.unit.empty() ||
      (shift == 0 && to_double(plain) != static_cast<double>(*count))) {
    throw BadValue("A count is not a whole number", text);
  }
  return count;
}

void set_reading(Metric& metric, std::string_view text, std::string_view unit, SizeBase size_base,
                 const NumberStyle& style) {
  metric.text = text;
  const auto quantity = split_quantity(text);
  if (!quantity) return;
  if (quantity->unit.empty() && !unit.empty()) metric.text += " " + std::string(unit);
  const BaseUnit base = without_prefixes(quantity->unit.empty() ? unit : quantity->unit, size_base);
  const double value = to_double(style.plain(quantity->number)) * base.factor;
  if (!std::isfinite(value)) throw BadValue("A number is out of range", text);
  metric.value = value;
  metric.unit = base.name;
}

bool is_metric_unit(std::string_view word) {
  return std::ranges::all_of(split_at(word, '/'), [](std::string_view part) {
    return base_unit(part, SizeBase::Decimal).has_value();
  });
}

}  // namespace warpsight::text

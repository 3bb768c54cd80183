#include "base/units.h"

#include <array>
#include <cctype>
#include <cmath>

#include <fmt/core.h>

#include "base/text.h"

namespace warpsight {
namespace {

constexpr std::array<std::string_view, 4> kTimeUnits = {"ns", "µs", "ms", "s"};
constexpr std::string_view kMinus = "−";

std::string_view sign_of(std::int64_t value) {
  return value < 0 ? kMinus : "";
}

template <std::size_t Count>
std::string with_unit(std::int64_t value, double step,
                      const std::array<std::string_view, Count>& units) {
  double size = std::abs(static_cast<double>(value));
  std::size_t unit = 0;
  for (; unit + 1 < Count && size >= 999.95; ++unit) size /= step;
  const int decimals = unit == 0 || size >= 999.95 ? 0 : size < 99.995 ? 2 : 1;
  return fmt::format("{}{:.{}f} {}", sign_of(value), size, decimals, units[unit]);
}

}  // namespace

std::string format_duration(Nanos duration) {
  return duration == 0 ? "0" : with_unit(duration, 1000, kTimeUnits);
}

std::string format_change(Nanos change) {
  return fmt::format("{}{}", change > 0 ? "+" : "", format_duration(change));
}

std::string format_count(std::int64_t count) {
  std::string digits = std::to_string(count).substr(count < 0 ? 1 : 0);
  for (std::size_t at = digits.size(); at > 3; at -= 3) digits.insert(at - 3, ",");
  return std::string(sign_of(count)) + digits;
}

std::string format_count(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", format_count(count), noun, count == 1 ? "" : "s");
}

std::string format_bytes(std::int64_t bytes) {
  return with_unit(bytes, 1024, std::array<std::string_view, 5>{"B", "KiB", "MiB", "GiB", "TiB"});
}

std::string format_share(double share) {
  return fmt::format("{:.1f} %", share * 100);
}

std::string format_decimal(double value) {
  const double size = std::abs(value);
  if (size > 0 && size < 0.1) return fmt::format("{:.2g}", value);
  return fmt::format("{:.{}f}", value, size < 99.995 ? 2 : size < 999.95 ? 1 : 0);
}

std::string format_scaled(double value, std::string_view unit) {
  constexpr std::array<std::string_view, 7> kPrefixes = {"", "k", "M", "G", "T", "P", "E"};
  if (value == 0) return "0";
  std::size_t prefix = 0;
  for (; prefix + 1 < kPrefixes.size() && std::abs(value) >= 999.95; ++prefix) value /= 1000;
  return fmt::format("{} {}{}", format_decimal(value), kPrefixes[prefix], unit);
}

std::string format_ratio(double ratio) {
  if (std::abs(ratio - 1) < 0.0005) return "same";
  const double factor = ratio < 1 ? 1 / ratio : ratio;
  const std::string_view direction = ratio < 1 ? "faster" : "slower";
  if (factor < 1.1) return fmt::format("{} {}", format_share(std::abs(ratio - 1)), direction);
  return fmt::format("{:.{}f}× {}", factor, factor < 10 ? 2 : factor < 1000 ? 1 : 0, direction);
}

std::string format_time(Nanos time, Nanos resolution) {
  if (time == 0) return "0";
  const Nanos size = std::abs(time);
  std::size_t unit = 0;
  Nanos scale = 1;
  for (; unit + 1 < kTimeUnits.size() && size >= scale * 1000; ++unit) scale *= 1000;
  std::string fraction = std::to_string(scale + size % scale).substr(1);
  for (Nanos step = 10; step <= resolution && !fraction.empty(); step *= 10) fraction.pop_back();
  return fmt::format("{}{}{}{} {}", sign_of(time), size / scale, fraction.empty() ? "" : ".",
                     fraction, kTimeUnits[unit]);
}

std::string mid_sentence(std::string_view title) {
  std::string text(title);
  if (!text.starts_with("GPU")) text[0] = static_cast<char>(std::tolower(text[0]));
  return text;
}

MaybeNanos parse_duration(std::string_view text) {
  constexpr std::array<std::pair<std::string_view, int>, 6> kUnits = {
      {{"ns", 0}, {"us", 3}, {"µs", 3}, {"μs", 3}, {"ms", 6}, {"s", 9}}};
  text = trim(text);
  if (text == "0") return 0;
  for (const auto& [unit, shift] : kUnits) {
    if (text.ends_with(unit))
      return parse_scaled(trim(text.substr(0, text.size() - unit.size())), shift);
  }
  return std::nullopt;
}

}  // namespace warpsight

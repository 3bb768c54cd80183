#include "report/tables/columns.h"

#include <cmath>

#include <fmt/core.h>

#include "base/units.h"

namespace warpsight {

std::string format_cell(const Cell& cell, Unit unit) {
  if (const auto* text = std::get_if<std::string>(&cell)) return *text;
  if (const auto* real = std::get_if<double>(&cell)) {
    if (unit == Unit::Share) return format_share(*real);
    if (unit == Unit::Duration && std::abs(*real) < 9e18)
      return format_duration(std::llround(*real));
    if (unit == Unit::Decimal) return format_decimal(*real);
    if (unit == Unit::Flops) return format_scaled(*real, "FLOP");
    if (unit == Unit::FlopRate) return format_scaled(*real, "FLOP/s");
    if (unit == Unit::ByteRate) return format_scaled(*real, "B/s");
    return unit == Unit::Ratio ? format_ratio(*real) : fmt::format("{}", *real);
  }
  const auto* integer = std::get_if<std::int64_t>(&cell);
  if (integer == nullptr) return std::string(kUnknown);
  switch (unit) {
    case Unit::Duration:
      return format_duration(*integer);
    case Unit::Moment:
      return format_time(*integer, 1000);
    case Unit::Change:
      return format_change(*integer);
    case Unit::Bytes:
      return format_bytes(*integer);
    case Unit::ByteChange:
      return (*integer > 0 ? "+" : "") + format_bytes(*integer);
    case Unit::Count:
      return format_count(*integer);
    case Unit::Flops:
      return format_scaled(static_cast<double>(*integer), "FLOP");
    default:
      return std::to_string(*integer);
  }
}

bool sorts_before(const Cell& a, const Cell& b, bool descending) {
  if (a.index() != b.index()) return a.index() > b.index();
  return descending ? b < a : a < b;
}

}  // namespace warpsight

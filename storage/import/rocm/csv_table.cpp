#include "storage/import/rocm/csv_table.h"

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "storage/import/text/table/delimited.h"
#include "storage/import/text/values/numbers.h"
#include "storage/import/text/values/words.h"

namespace warpsight::rocm {
namespace {

std::optional<CsvKind> kind_with_columns(const CsvHeader& header) {
  const auto has = [&header](std::initializer_list<std::string_view> titles) {
    return std::ranges::all_of(
        titles, [&](std::string_view title) { return header.columns.contains(title); });
  };
  if (has({"dispatchid", "kernelname", "countername", "countervalue"})) return CsvKind::Counters;
  if (has({"logicalnodeid", "agenttype"})) return CsvKind::Agents;
  if (has({"name", "calls", "totaldurationns"})) return CsvKind::Statistics;
  if (!has({"starttimestamp", "endtimestamp"})) {
    const bool has_one = has({"starttimestamp"}) || has({"endtimestamp"});
    return has_one && has({"correlationid"}) ? std::optional(CsvKind::Incomplete) : std::nullopt;
  }
  if (has({"kernelname"})) return CsvKind::Kernels;
  if (has({"direction", "sourceagentid"})) return CsvKind::Copies;
  if (has({"domain", "function"})) return CsvKind::Calls;
  return has({"kind", "operation", "agentid"}) ? std::optional(CsvKind::Other) : std::nullopt;
}

// A spreadsheet shows six digits of a long number, and saves no more. An exact one may lack a last
// zero or two.
std::int64_t with_exponent(std::string_view cell) {
  std::string plain(cell);
  std::ranges::replace(plain, ',', '.');
  const std::optional<std::int64_t> value = parse_scaled(plain, 0);
  if (!value) throw text::BadValue("Rows have a value that is not a whole number", cell);
  const auto written = std::ranges::count_if(cell.substr(0, cell.find_first_of("eE")), is_digit);
  if (*value >= 100'000'000'000 && written + 2 < std::ssize(std::to_string(*value)))
    throw text::BadValue(
        "Numbers were rounded, as by a spreadsheet; open the file as rocprofv3 wrote it", cell);
  return *value;
}

}  // namespace

std::optional<CsvHeader> csv_header(std::string_view line) {
  if (line.size() > 4096 || !text::contains_any(to_lower(line), "timestamp|duration|agent|counter"))
    return std::nullopt;
  for (const char separator : {',', ';', '\t'}) {
    const std::vector<std::string> titles = text::split_delimited(line, separator).cells;
    CsvHeader header{.separator = separator};
    for (std::size_t i = 0; i < titles.size(); ++i) {
      header.columns.emplace(text::title_key(titles[i]), i);
      if (!titles[i].empty()) header.width = i + 1;
    }
    if (const std::optional<CsvKind> kind = kind_with_columns(header)) {
      header.kind = *kind;
      return header;
    }
  }
  return std::nullopt;
}

std::string_view CsvRow::text(std::string_view title) const {
  const auto column = header_.columns.find(title);
  return column == header_.columns.end() || column->second >= cells_.size()
             ? std::string_view()
             : cells_[column->second];
}

std::optional<std::int64_t> CsvRow::maybe_number(std::string_view title) const {
  const std::string_view cell = text(title);
  if (const auto plain = parse_integer(cell)) return plain;
  if (text::is_missing(cell)) return std::nullopt;
  if (text::contains_any(cell, "e+|E+")) return with_exponent(cell);
  // These numbers are whole, so marks in them group digits, unless only a zero or two follow.
  const bool has_fraction = cell.ends_with(".0") || cell.ends_with(",0") || cell.ends_with(".00") ||
                            cell.ends_with(",00");
  const std::string_view whole = has_fraction ? cell.substr(0, cell.find_last_of(".,")) : cell;
  text::NumberStyle style;
  // Semicolons set columns apart where a comma is the decimal mark.
  header_.separator == ';' && whole.ends_with(".000") ? style.learn("0,5")
                                                      : style.learn_from_count(whole);
  if (const auto grouped = parse_integer(style.plain(whole))) return grouped;
  throw text::BadValue("Rows have a value that is not a whole number", cell);
}

std::string_view CsvRow::name(std::string_view title) const {
  const std::string_view cell = text(title);
  if (cell.empty() || text::is_one_of(cell, "Total|TOTAL|Sum|Grand Total"))
    throw text::BadValue("Rows have no name, or are the sum of others", cell);
  return cell;
}

std::int64_t CsvRow::number(std::string_view title) const {
  if (const auto value = maybe_number(title)) return *value;
  throw text::BadValue("Rows lack a number", title);
}

double CsvRow::real(std::string_view title) const {
  std::string cell(text(title));
  if (header_.separator == ';') std::ranges::replace(cell, ',', '.');
  double value = 0;
  const auto [end, error] = std::from_chars(cell.data(), cell.data() + cell.size(), value);
  if (error != std::errc() || end != cell.data() + cell.size() || !std::isfinite(value))
    throw text::BadValue("Rows have a value that is not a number", text(title));
  return value;
}

std::int64_t CsvRow::agent(std::string_view title) const {
  const std::string_view cell = text(title);
  if (cell.empty() || !text::is_letter(cell[0])) return maybe_number(title).value_or(0);
  if (const auto index = parse_integer(cell.substr(cell.find_last_not_of("0123456789") + 1)))
    return *index;
  throw text::BadValue("Rows have an agent with no number", cell);
}

}  // namespace warpsight::rocm

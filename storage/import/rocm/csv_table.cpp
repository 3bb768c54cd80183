#include "storage/import/rocm/csv_table.h"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/ranges.h>

#include "base/text.h"
#include "storage/import/text/table/delimited.h"
#include "storage/import/text/values/numbers.h"
#include "storage/import/text/values/words.h"

namespace warpsight::rocm {
namespace {

struct CsvForm {
  CsvKind kind;
  std::array<std::string_view, 4> needs;
  // With one of these, a table that lacks some of those is still of this kind.
  std::array<std::string_view, 2> signs;
};

// A table of counters has the columns of kernels too, so it comes first.
constexpr CsvForm kCsvForms[] = {
    {CsvKind::Counters,
     {"Dispatch_Id", "Kernel_Name", "Counter_Name", "Counter_Value"},
     {"Counter_Name", "Counter_Value"}},
    {CsvKind::Agents, {"Logical_Node_Id", "Agent_Type"}, {"Cpu_Cores_Count"}},
    {CsvKind::Statistics, {"Name", "Calls", "TotalDurationNs"}, {"TotalDurationNs", "AverageNs"}},
    {CsvKind::Kernels,
     {"Kernel_Name", "Start_Timestamp", "End_Timestamp"},
     {"Kernel_Name", "Kernel_Id"}},
    {CsvKind::Copies,
     {"Direction", "Source_Agent_Id", "Start_Timestamp", "End_Timestamp"},
     {"Source_Agent_Id", "Destination_Agent_Id"}},
    {CsvKind::Calls,
     {"Domain", "Function", "Start_Timestamp", "End_Timestamp"},
     {"Domain", "Function"}},
    {CsvKind::Other, {"Kind", "Operation", "Agent_Id", "Start_Timestamp"}, {}}};

// Sets the header's kind, unless it is not one of rocprofv3.
bool find_kind(CsvHeader& header) {
  const auto has = [&header](std::string_view title) {
    return !title.empty() && header.columns.contains(text::title_key(title));
  };
  // Other tools have some of the same titles.
  const bool is_rocprofs =
      (has("Correlation_Id") && (has("Start_Timestamp") || has("End_Timestamp") ||
                                 has("Dispatch_Id") || has("Thread_Id"))) ||
      (has("Percentage") && has("MinNs")) || has("Simd_Count");
  for (const CsvForm& form : kCsvForms) {
    std::vector<std::string_view> missing;
    std::ranges::copy_if(form.needs, std::back_inserter(missing),
                         [&](std::string_view title) { return !title.empty() && !has(title); });
    if (!missing.empty() && (!is_rocprofs || std::ranges::none_of(form.signs, has))) continue;
    header.kind = missing.empty() ? form.kind : CsvKind::Incomplete;
    header.lacks =
        fmt::format("the column{} {}", missing.size() > 1 ? "s" : "", fmt::join(missing, " and "));
    return true;
  }
  return false;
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
  if (line.size() > 4096 ||
      !text::contains_any(to_lower(line), "timestamp|duration|agent|counter|averagens|correlation"))
    return std::nullopt;
  for (const char separator : {',', ';', '\t'}) {
    const std::vector<std::string> titles = text::split_delimited(line, separator).cells;
    CsvHeader header{.separator = separator, .titles = titles};
    for (std::size_t i = 0; i < titles.size(); ++i) {
      header.columns.emplace(text::title_key(titles[i]), i);
      if (!titles[i].empty()) header.width = i + 1;
    }
    if (find_kind(header)) return header;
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
  const auto column = header_.columns.find(title);
  throw text::BadValue("Rows lack a number",
                       column == header_.columns.end() ? title : header_.titles[column->second]);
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

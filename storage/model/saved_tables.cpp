#include "storage/model/saved_tables.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "base/text.h"

namespace warpsight {
namespace {

using Members = std::vector<JsonMember>;

// Each calls `field` with the key and the member of every field, to write it or to read it.
template <class Field>
void each_field(Metric& metric, const Field& field) {
  field("kernel", metric.kernel);
  field("launch", metric.launch);
  field("device", metric.device);
  field("section", metric.section);
  field("name", metric.name);
  field("text", metric.text);
  field("value", metric.value);
  field("unit", metric.unit);
}

template <class Field>
void each_field(Measurement& measurement, const Field& field) {
  field("label", measurement.label);
  field("median_ns", measurement.median);
  field("iqr_ns", measurement.iqr);
  field("attributes", measurement.attributes);
}

template <class Field>
void each_field(Attribute& attribute, const Field& field) {
  field("name", attribute.name);
  field("text", attribute.text);
}

template <class Field>
void each_field(SummaryRow& row, const Field& field) {
  field("name", row.name);
  field("kind", row.kind);
  for (const SummaryNumber& number : kSummaryNumbers) field(number.key, row.*number.member);
  field("shapes", row.shapes);
  field("stack", row.stack);
  field("attributes", row.attributes);
}

template <class AnyRun, class Field>
void each_table(AnyRun& run, const Field& field) {
  field("warpsightMetrics", run.metrics);
  field("warpsightMeasurements", run.measurements);
  field("warpsightSummaryRows", run.summary.rows);
  field("warpsightPrintedCpuSelfNs", run.summary.cpu_self);
  field("warpsightPrintedGpuTimeNs", run.summary.gpu_time);
}

// A value as JSON, or nothing for one that is absent.
std::string to_json(const std::string& text) {
  return text.empty() ? "" : json_quote(text);
}

std::string to_json(Kind kind) {
  return json_quote(kind_name(kind));
}

std::string to_json(std::optional<std::int64_t> number) {
  return number ? std::to_string(*number) : "";
}

std::string to_json(std::int64_t number) {
  return std::to_string(number);
}

std::string to_json(std::optional<double> number) {
  if (!number || !std::isfinite(*number)) return "";
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), *number).ptr};
}

template <class Row>
std::string to_json(const std::vector<Row>& rows);

auto adding_to(Members& members) {
  return [&members](const char* key, const auto& value) {
    if (std::string json = to_json(value); !json.empty()) members.push_back({key, std::move(json)});
  };
}

template <class Row>
std::string to_json(const std::vector<Row>& rows) {
  std::string list;
  for (Row row : rows) {
    Members members;
    each_field(row, adding_to(members));
    list.append(list.empty() ? "[" : ",").append(json_object(members));
  }
  return list.empty() ? list : list + "]";
}

// Each is false if `json` is not such a value.
bool read(std::string_view json, std::string& text) {
  text = valid_utf8(json_unquote(json));
  return json.starts_with('"');
}

bool read(std::string_view json, Kind& kind) {
  const std::optional<Kind> named = kind_named(json_unquote(json));
  kind = named.value_or(Kind::Other);
  return named.has_value();
}

bool read(std::string_view json, std::optional<std::int64_t>& number) {
  number = parse_scaled(json, 0);
  return number.has_value();
}

bool read(std::string_view json, std::int64_t& number) {
  const std::optional<std::int64_t> parsed = parse_scaled(json, 0);
  number = parsed.value_or(0);
  return parsed.has_value();
}

bool read(std::string_view json, std::optional<double>& number) {
  const char* end = json.data() + json.size();
  const auto [stop, error] = std::from_chars(json.data(), end, number.emplace());
  return error == std::errc() && stop == end && std::isfinite(*number);
}

template <class Row>
bool read(std::string_view json, std::vector<Row>& rows) {
  if (!json.starts_with('[') || json_value_length(json) != json.size()) return false;
  for (const JsonMember& element : json_members(json)) {
    if (!element.json.starts_with('{')) return false;
    const Members members = json_members(element.json);
    bool is_valid = true;
    each_field(rows.emplace_back(), [&](std::string_view key, auto& value) {
      const auto member = std::ranges::find(members, key, &JsonMember::key);
      if (member != members.end() && !read(member->json, value)) is_valid = false;
    });
    if (!is_valid) return false;
  }
  return true;
}

}  // namespace

std::vector<JsonMember> tables_as_members(const Run& run) {
  Members members;
  each_table(run, adding_to(members));
  return members;
}

void restore_tables(Run& run) {
  each_table(run, [&run](std::string_view key, auto& table) {
    const auto member = std::ranges::find(run.metadata, key, &JsonMember::key);
    if (member == run.metadata.end()) return;
    if (!read(member->json, table)) {
      table = {};
      run.diagnostics.add(DiagnosticCode::Dropped, "Tables of an exported run could not be read",
                          key);
    }
    std::erase_if(run.metadata, [key](const JsonMember& each) { return each.key == key; });
  });
}

}  // namespace warpsight

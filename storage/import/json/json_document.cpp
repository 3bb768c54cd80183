#include "storage/import/json/json_document.h"

#include <cmath>

#include "base/json_members.h"
#include "base/text.h"
#include "storage/import/chrome/chrome_trace.h"
#include "storage/import/chrome/json_repair.h"
#include "storage/import/core/whole_text.h"

namespace warpsight {
namespace {

// Follows the brackets of `text`. Gives the closers of those that stay open, outermost first, and
// the end of the last object or list that was an item of a list.
std::pair<std::string, std::size_t> follow_brackets(std::string_view text) {
  std::string closers;
  std::size_t last_item = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '"') {
      at += std::min(json_value_length(text.substr(at)), text.size() - at) - 1;
    } else if (c == '{' || c == '[') {
      closers += c == '{' ? '}' : ']';
    } else if ((c == '}' || c == ']') && !closers.empty()) {
      closers.pop_back();
      if (closers.ends_with(']')) last_item = at + 1;
    }
  }
  return {closers, last_item};
}

void close_after_last_item(std::string& text) {
  text.resize(follow_brackets(text).second);
  if (text.empty()) throw Error("it is cut off before its first whole record");
  const std::string closers = follow_brackets(text).first;
  text.append(closers.rbegin(), closers.rend());
}

}  // namespace

JsonValue JsonValue::operator[](std::string_view key) const {
  simdjson::dom::element member;
  if (!element_ || (*element_)[key].get(member) != simdjson::SUCCESS) return {};
  return JsonValue(member);
}

std::vector<JsonValue> JsonValue::items() const {
  std::vector<JsonValue> all;
  simdjson::dom::array array;
  if (!element_ || element_->get(array) != simdjson::SUCCESS) return all;
  all.reserve(array.size());
  for (const simdjson::dom::element item : array) all.emplace_back(item);
  return all;
}

std::vector<std::pair<std::string_view, JsonValue>> JsonValue::members() const {
  std::vector<std::pair<std::string_view, JsonValue>> all;
  simdjson::dom::object object;
  if (!element_ || element_->get(object) != simdjson::SUCCESS) return all;
  for (const simdjson::dom::key_value_pair member : object)
    all.emplace_back(member.key, JsonValue(member.value));
  return all;
}

std::string_view JsonValue::text() const {
  std::string_view value;
  return element_ && element_->get(value) == simdjson::SUCCESS ? value : std::string_view();
}

std::optional<double> JsonValue::real() const {
  double value = 0;
  if (element_ && element_->get(value) == simdjson::SUCCESS) return value;
  const std::string_view digits = text();
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  if (error != std::errc() || end != digits.data() + digits.size() || !std::isfinite(value))
    return std::nullopt;
  return value;
}

std::optional<std::int64_t> JsonValue::scaled(int shift) const {
  if (!element_) return std::nullopt;
  if (element_->is_string()) return parse_scaled(text(), shift);
  std::int64_t whole = 0;
  if (shift == 0 && element_->get(whole) == simdjson::SUCCESS) return whole;
  const std::optional<double> value = real();
  if (!value) return std::nullopt;
  const double product = *value * std::pow(10.0, shift);
  return std::abs(product) < 9e18 ? std::optional<std::int64_t>(std::llround(product))
                                  : std::nullopt;
}

std::string JsonValue::printed() const {
  if (!element_) return {};
  return element_->is_string() ? std::string(text()) : simdjson::minify(*element_);
}

JsonDocument::JsonDocument(Input& input) {
  std::string text = whole_text(input, simdjson::SIMDJSON_MAXSIZE_BYTES);
  if (text.size() > simdjson::SIMDJSON_MAXSIZE_BYTES)
    throw Error("it has over 4 GiB of JSON; only a Chrome trace can be that large");
  text.erase(0, chrome::json_start(text));
  text.resize(text.find_last_not_of(std::string_view(" \t\r\n`\0", 6)) + 1);
  simdjson::dom::element root;
  simdjson::error_code error = parser_.parse(text).get(root);
  if (error != simdjson::SUCCESS && !follow_brackets(text).first.empty()) {
    close_after_last_item(text);
    diagnostics_.add(DiagnosticCode::Truncated,
                     "The file is cut off; all whole records before the cut were read");
    error = parser_.parse(text).get(root);
  }
  if (error == simdjson::MEMALLOC) throw std::bad_alloc();
  if (error == simdjson::DEPTH_ERROR) throw Error("its JSON is nested more than 1,024 deep");
  if (error != simdjson::SUCCESS) {
    chrome::JsonRepairer repairer(text);
    std::string mended;
    repairer.copy_value(mended);
    if (mended.empty())
      throw Error("its JSON is invalid at byte " + std::to_string(repairer.failed_at()));
    if (parser_.parse(mended).get(root) != simdjson::SUCCESS)
      throw Error(std::string("its JSON is invalid: ") + simdjson::error_message(error));
    if (repairer.peek() != '\0') {
      diagnostics_.add(DiagnosticCode::Dropped, "Text after the JSON could not be read",
                       trim(std::string_view(text).substr(repairer.position(), 40)));
    } else {
      diagnostics_.add(DiagnosticCode::Repaired, "The JSON was invalid and has been repaired");
    }
  }
  root_ = JsonValue(root);
}

std::string_view first_json_key(std::string_view head, bool in_list) {
  std::string_view rest = head.substr(chrome::json_start(head));
  for (const char opener : std::string_view(in_list ? "[{\"" : "{\"")) {
    rest = trim(rest);
    if (!rest.starts_with(opener)) return {};
    rest.remove_prefix(1);
  }
  if (contains(head, "\"traceEvents\"") || contains(head, "\"ph\":")) return {};
  return rest.substr(0, rest.find('"'));
}

}  // namespace warpsight

#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <simdjson.h>

#include "storage/import/core/input.h"
#include "storage/model/diagnostics.h"

namespace warpsight {

// A value of a JsonDocument, or the lack of one. Asking for what it is not gives an empty answer.
class JsonValue {
 public:
  JsonValue() = default;
  explicit JsonValue(simdjson::dom::element element) : element_(element) {}

  bool exists() const { return element_ && !element_->is_null(); }
  bool is_object() const { return element_ && element_->is_object(); }
  JsonValue operator[](std::string_view key) const;
  std::vector<JsonValue> items() const;
  std::vector<std::pair<std::string_view, JsonValue>> members() const;

  std::string_view text() const;
  // Both also read a number in quotes.
  std::optional<std::int64_t> integer() const { return scaled(0); }
  std::optional<double> real() const;
  // Times 10^shift and rounded.
  std::optional<std::int64_t> scaled(int shift) const;
  // A string's text, or any other value as JSON.
  std::string printed() const;

 private:
  std::optional<simdjson::dom::element> element_;
};

// All of an input as one JSON value, for formats that refer from one end of the file to the other.
// Of a file that is cut off, it has what stands before the end of the last whole item of a list.
class JsonDocument {
 public:
  explicit JsonDocument(Input& input);

  JsonValue root() const { return root_; }
  bool is_cut_off() const { return diagnostics_.count(DiagnosticCode::Truncated) > 0; }
  // What was wrong with the JSON itself.
  const Diagnostics& diagnostics() const { return diagnostics_; }

 private:
  simdjson::dom::parser parser_;
  JsonValue root_;
  Diagnostics diagnostics_;
};

// The first key of the object that `head` begins with, or of its list's first object if `in_list`.
// Empty if it begins otherwise, or if it is a Chrome trace.
std::string_view first_json_key(std::string_view head, bool in_list);

}  // namespace warpsight

#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace warpsight {

// A key with its value as JSON text, so that numbers stay exactly as the source wrote them.
struct JsonMember {
  std::string key;
  std::string json;

  bool operator==(const JsonMember&) const = default;
};

// The length of the JSON value that `text` begins with, or npos if a string or bracket stays open.
// It follows quotes and brackets and validates nothing.
std::size_t json_value_length(std::string_view text);

// The members of a valid JSON object, or the elements of an array with empty keys.
std::vector<JsonMember> json_members(std::string_view json);
std::string json_object(const std::vector<JsonMember>& members);

// The value of `key`, unquoted. Keys are compared without case: PyTorch has changed theirs.
std::optional<std::string> find_member(const std::vector<JsonMember>& members,
                                       std::string_view key);

}  // namespace warpsight

#include "base/json_members.h"

#include "base/text.h"

namespace warpsight {

std::size_t json_value_length(std::string_view text) {
  std::size_t depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '"') {
      for (++at; at < text.size() && text[at] != '"'; ++at) {
        if (text[at] == '\\') ++at;
      }
      if (at >= text.size()) return std::string_view::npos;
      if (depth == 0) return at + 1;
    } else if (c == '{' || c == '[') {
      ++depth;
    } else if (c == '}' || c == ']') {
      if (depth == 0) return at;
      if (--depth == 0) return at + 1;
    } else if (c == ',' && depth == 0) {
      return at;
    }
  }
  return depth == 0 ? text.size() : std::string_view::npos;
}

std::vector<JsonMember> json_members(std::string_view json) {
  std::vector<JsonMember> members;
  json = trim(json);
  if (json.size() < 2 || (json.front() != '{' && json.front() != '[')) return members;
  std::string_view rest = trim(json.substr(1, json.size() - 2));
  const auto take_value = [&rest] {
    const std::string_view value = rest.substr(0, json_value_length(rest));
    rest = trim(rest.substr(value.size()));
    if (!rest.empty()) rest = trim(rest.substr(1));  // The colon or comma.
    return trim(value);
  };
  while (!rest.empty()) {
    std::string key = json.front() == '{' ? json_unquote(take_value()) : std::string();
    members.push_back({std::move(key), std::string(take_value())});
  }
  return members;
}

std::string json_object(const std::vector<JsonMember>& members) {
  std::string json = "{";
  for (const JsonMember& member : members) {
    if (json.size() > 1) json += ',';
    json += json_quote(member.key);
    json += ':';
    json += member.json;
  }
  json += '}';
  return json;
}

std::optional<std::string> find_member(const std::vector<JsonMember>& members,
                                       std::string_view key) {
  for (const JsonMember& member : members) {
    if (member.key.size() == key.size() && to_lower(member.key) == to_lower(key)) {
      return json_unquote(member.json);
    }
  }
  return std::nullopt;
}

}  // namespace warpsight

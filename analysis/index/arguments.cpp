#include "analysis/index/arguments.h"

#include "base/text.h"

namespace warpsight {

std::optional<std::int64_t> whole_number(std::string_view json) {
  if (json.size() > 1 && json.starts_with('"') && json.ends_with('"'))
    json = json.substr(1, json.size() - 2);
  const std::size_t last = json.find_last_not_of('0');
  return parse_integer(last != std::string_view::npos && json[last] == '.' ? json.substr(0, last)
                                                                           : json);
}

std::optional<std::int64_t> integer_member(const std::vector<JsonMember>& members,
                                           std::string_view key) {
  return whole_number(find_member(members, key).value_or(""));
}

std::vector<std::int64_t> integer_list(std::string_view json) {
  std::vector<std::int64_t> numbers;
  if (!json.starts_with('[') || json_value_length(json) != json.size()) return numbers;
  for (const JsonMember& element : json_members(json)) {
    const auto number = whole_number(element.json);
    if (!number) return {};
    numbers.push_back(*number);
  }
  return numbers;
}

EventId op_around(const Timeline& timeline, EventId event) {
  while (event != kNoEvent && !owns_work(timeline.kind(event))) event = timeline.parent(event);
  return event;
}

}  // namespace warpsight

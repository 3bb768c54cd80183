#include "analysis/arguments.h"

#include "storage/model/text.h"

namespace warpsight {

std::optional<std::int64_t> WholeArgument::of(EventId event) {
  const ArgsStore& store = timeline_.args;
  const ArgsId args = timeline_.events.args[event];
  const auto [entry, is_new] = known_.try_emplace(store.set_of(args));
  Place& place = entry->second;
  if (is_new) {
    std::size_t ids = 0;
    for (const JsonMember& member : json_members(store.pattern(entry->first))) {
      const bool is_id = member.json == "%d";
      if (member.key.size() == key_.size() && to_lower(member.key) == to_lower(key_)) {
        place =
            is_id ? Place{.own = ids} : Place{.shared = parse_integer(json_unquote(member.json))};
        break;
      }
      ids += is_id ? 1 : 0;
    }
  }
  if (!place.own) return place.shared;
  const OwnValues own = store.own_values(args);
  return *place.own < own.count ? std::optional(own.values[*place.own]) : std::nullopt;
}

std::optional<std::int64_t> integer_member(const std::vector<JsonMember>& members,
                                           std::string_view key) {
  return parse_integer(find_member(members, key).value_or(""));
}

std::vector<std::int64_t> integer_list(std::string_view json) {
  std::vector<std::int64_t> numbers;
  if (!json.starts_with('[') || json_value_length(json) != json.size()) return numbers;
  for (const JsonMember& element : json_members(json)) {
    const auto number = parse_integer(element.json);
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

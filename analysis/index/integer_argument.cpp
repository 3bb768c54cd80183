#include "analysis/index/integer_argument.h"

#include <algorithm>

#include "analysis/index/arguments.h"

namespace warpsight {

IntegerArgument::IntegerArgument(const Timeline& timeline, std::string_view key)
    : timeline_(timeline), quoted_key_('"' + std::string(key) + '"') {}

IntegerArgument::Place IntegerArgument::find_in(std::string_view pattern) const {
  const std::size_t key = pattern.find(quoted_key_);
  if (key == std::string_view::npos) return {};
  std::string_view value = pattern.substr(key + quoted_key_.size());
  value.remove_prefix(std::min(value.size(), value.find_first_not_of(": \t\r\n")));
  if (!value.starts_with("%d"))
    return {whole_number(value.substr(0, value.find_first_of(",} \t\r\n")))};
  std::size_t before = 0;
  for (std::size_t at = pattern.find('%'); at < key; at = pattern.find('%', at + 2))
    before += pattern[at + 1] == 'd' ? 1U : 0U;
  return {.own = before};
}

std::optional<std::int64_t> IntegerArgument::of(EventId event) {
  const ArgsId args = timeline_.events.args[event];
  const auto [entry, is_new] = places_.try_emplace(timeline_.args.set_of(args));
  Place& place = entry->second;
  if (is_new) place = find_in(timeline_.args.pattern(entry->first));
  if (place.own >= kMaxOwnValues) return place.shared;
  const OwnValues own = timeline_.args.own_values(args);
  return place.own < own.count ? std::optional(own.values[place.own]) : std::nullopt;
}

}  // namespace warpsight

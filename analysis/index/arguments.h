#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "storage/model/timeline.h"

// Reading the arguments of many events. Thousands share an argument set, so each set is parsed
// once.
namespace warpsight {

// Remembers something that was read from arguments other than ids.
template <class T>
class ByArgumentSet {
 public:
  explicit ByArgumentSet(const Timeline& timeline) : timeline_(timeline) {}

  // `read` takes the event's arguments.
  template <class Read>
  const T& of(EventId event, const Read& read) {
    const auto [entry, is_new] =
        known_.try_emplace(timeline_.args.set_of(timeline_.events.args[event]));
    if (is_new) entry->second = read(timeline_.arguments(event));
    return entry->second;
  }

 private:
  const Timeline& timeline_;
  std::unordered_map<ArgSetId, T> known_;
};

// Also as 12.0 or "12", which is how scripts and spreadsheets may have rewritten it.
std::optional<std::int64_t> whole_number(std::string_view json);
std::optional<std::int64_t> integer_member(const std::vector<JsonMember>& members,
                                           std::string_view key);
// The numbers of "[2, 3]". Empty if it is anything but a list of whole numbers.
std::vector<std::int64_t> integer_list(std::string_view json);

// The innermost op or range around an event or its launch, itself included, or kNoEvent.
EventId op_around(const Timeline& timeline, EventId event);

}  // namespace warpsight

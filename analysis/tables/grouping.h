#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/tables/op_table.h"

namespace warpsight {

constexpr bool splits_rows(GroupBy by) {
  return by != GroupBy::Name && by != GroupBy::Class;
}

// Says which shape, stack, launching op or stream an event has.
class Grouping {
 public:
  Grouping(const Timeline& timeline, GroupBy by);

  bool splits() const { return splits_rows(by_); }
  // `op` is the op or range that the event belongs to, which may be itself, or kNoEvent.
  StringId group_of(EventId event, EventId op, const Track& track);
  std::string_view text(StringId group) const { return groups_[group]; }

 private:
  StringId argument(EventId event, std::string_view key);
  StringId stack_of(EventId op);

  const Timeline& timeline_;
  GroupBy by_;
  StringPool groups_;
  std::pair<const Track*, StringId> last_stream_;
  std::vector<std::optional<StringId>> by_arg_set_;
  std::vector<const Track*> python_track_;  // By thread.
};

}  // namespace warpsight

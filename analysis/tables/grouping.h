#pragma once

#include <optional>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "analysis/index/arguments.h"
#include "analysis/index/python_stacks.h"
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
  StringId group_by_stack(EventId op);

  const Timeline& timeline_;
  GroupBy by_;
  StringPool groups_;
  std::pair<const Track*, StringId> last_stream_;
  ByArgumentSet<StringId> shapes_;
  std::optional<PythonStacks> stacks_;
  std::unordered_map<CallSiteId, StringId> group_of_site_;
};

}  // namespace warpsight

#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/tables/op_table.h"

namespace warpsight {

enum class NameId : std::uint32_t {};
inline constexpr NameId kNoName{0xFFFFFFFF};

// Numbers the names under which a timeline's events are summed. Symbols that differ only in their
// category or step number share one. Short names come from the whole timeline, so that a kernel is
// called the same in every range.
class RowNames {
 public:
  explicit RowNames(const Timeline& timeline, GroupBy group_by = GroupBy::Name);

  NameId of(EventId event) const { return own_[index_of(timeline_.events.symbol[event])]; }
  // The name of an event's row, which for a kernel is its class when rows are by class. `op` is the
  // op around its launch.
  NameId of_row(EventId event, EventId op) const {
    if (rows_.empty()) return of(event);
    return rows_[op == kNoEvent ? 0 : op_class_[index_of(of(op))]][index_of(of(event))];
  }

  // Adds a name that no event has. `name` must live as long as the timeline.
  NameId add(std::string_view name, Kind kind);

  std::size_t size() const { return names_.size(); }
  std::string_view name(NameId id) const { return names_[index_of(id)].name; }
  Kind kind(NameId id) const { return names_[index_of(id)].kind; }
  const std::string& short_name(NameId id) const { return short_[index_of(id)]; }

 private:
  void join_by_class();

  const Timeline& timeline_;
  std::vector<NameOfKind> names_;
  std::vector<NameId> own_;
  // When rows are by class: the row of each name, under each class of op. The first is for no
  // class.
  std::vector<std::vector<NameId>> rows_;
  std::vector<std::uint8_t> op_class_;  // By name, an index of `rows_`.
  std::vector<std::string> short_;
};

}  // namespace warpsight

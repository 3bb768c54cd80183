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
  // The same, but for a kernel's class when rows are by class.
  NameId of_row(EventId event) const { return row_[index_of(timeline_.events.symbol[event])]; }

  std::size_t size() const { return pool_.size(); }
  std::string_view name(NameId id) const { return entry(id).substr(1); }
  Kind kind(NameId id) const { return static_cast<Kind>(entry(id)[0]); }
  const std::string& short_name(NameId id) const { return short_[index_of(id)]; }

 private:
  NameId intern(Kind kind, std::string_view name);
  std::string_view entry(NameId id) const { return pool_[id_at<StringId>(index_of(id))]; }

  const Timeline& timeline_;
  StringPool pool_;  // The kind as a byte, then the name.
  std::string key_;
  std::vector<NameId> own_;
  std::vector<NameId> row_;
  std::vector<std::string> short_;
};

}  // namespace warpsight

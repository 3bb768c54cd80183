#pragma once

#include <deque>
#include <string>
#include <utility>
#include <vector>

#include "analysis/compare/samples.h"

namespace warpsight {

// Short names that tell apart the rows of both sides, and the names of rows made of several.
class RowLabels {
 public:
  // The samples must outlive it.
  explicit RowLabels(const Samples& samples);

  std::string short_name_of(std::string_view name, Kind kind) const;
  std::string short_name_of(const RowChange::Member& member) const {
    return short_name_of(*member.name, member.kind);
  }
  // Sorts a row's members, and names it after them.
  void label(RowChange& row) const;

 private:
  struct Label {
    std::pair<Kind, std::string_view> key;
    std::string_view short_name;
  };

  std::vector<Label> labels_;        // By key.
  std::deque<std::string> renamed_;  // The short names that are not those of the op tables.
};

}  // namespace warpsight

#pragma once

#include <map>
#include <string>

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
  std::map<std::pair<Kind, std::string_view>, std::string> short_names_;
};

}  // namespace warpsight

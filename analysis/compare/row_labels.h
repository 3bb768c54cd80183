#pragma once

#include <map>
#include <string>

#include "analysis/compare/samples.h"

namespace warpsight {

// Short names that tell apart the rows of both sides, and the names of rows made of several.
class RowLabels {
 public:
  explicit RowLabels(const Samples& samples);

  std::string short_name_of(const std::string& name, Kind kind) const;
  // Sorts a row's members, and names it after them.
  void label(RowChange& row) const;

 private:
  std::map<std::pair<Kind, std::string>, std::string> short_names_;
};

}  // namespace warpsight

#pragma once

#include <string>
#include <vector>

#include "analysis/compare/matching.h"

namespace warpsight {

// A closer look at one row, from the first run of each side.
struct RowDetail {
  struct Setting {
    std::string_view title;
    BothSides<std::string> values;  // The most common one. Empty where it is not recorded.

    bool has_changed() const { return values[kBefore] != values[kAfter]; }
  };

  BothSides<std::vector<EventId>> events;
  BothSides<std::vector<Nanos>> durations;  // Shortest first.
  std::vector<Setting> launch;              // Settings that changed come first.
};

// The details of one row. Linear in the events of the matching.
RowDetail detail_of(const Matching& matching, const RowChange& row);

}  // namespace warpsight

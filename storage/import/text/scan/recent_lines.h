#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "storage/import/text/scan/wrapper.h"

namespace warpsight::text {

// The last few hundred lines. A reader looks back through them for a heading or a title once it
// has found a table, so that the bulk of a log costs one copy a line and no more.
class RecentLines {
 public:
  // `in_table` marks a line that a reader has taken.
  void add(std::string_view line, bool in_table);

  // The lines since the previous table of the same process, unwrapped and trimmed, nearest first.
  std::vector<std::string_view> above(const Wrapper& wrapper) const;

 private:
  struct Entry {
    std::string text;
    bool in_table = false;
  };

  std::vector<Entry> ring_ = std::vector<Entry>(256);
  std::size_t count_ = 0;
};

}  // namespace warpsight::text

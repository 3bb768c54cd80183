#pragma once

#include <vector>

#include "storage/sqlite/pages.h"

namespace warpsight::sqlite {

struct Leaves {
  std::vector<std::uint32_t> pages;  // In the order of their keys.
  bool lacks_some = false;           // The file is cut off before them.
};

// Walks the inner pages of a table with rowids, in a file that was opened read-only. Throws Error
// unless they form a tree.
Leaves leaves_of(const Database& database, std::string_view table);

}  // namespace warpsight::sqlite

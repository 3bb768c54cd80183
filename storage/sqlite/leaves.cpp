#include "storage/sqlite/leaves.h"

#include <utility>

#include "base/error.h"
#include "base/text.h"

namespace warpsight::sqlite {

// All leaves are equally deep, so the tree is walked level by level.
Leaves leaves_of(const Database& database, std::string_view table) {
  const PageFile file(database);
  const std::uint64_t whole_pages = database.stored_size() / file.page_size();
  const auto require = [table](bool holds, const char* fault = "has an invalid page or row") {
    if (!holds) throw Error("the table '" + valid_utf8(table) + "' " + fault);
  };
  Leaves level;
  std::vector<bool> seen(whole_pages + 1);
  const auto add = [&](std::uint64_t page) {
    require(page >= 2 && (page <= whole_pages || database.is_cut_off()));
    level.lacks_some |= page > whole_pages;
    if (page > whole_pages) return;
    require(!seen[page], "repeats a page, and so yields far more data than the file can hold");
    seen[page] = true;
    level.pages.push_back(static_cast<std::uint32_t>(page));
  };
  std::vector<std::uint8_t> page(file.page_size());
  for (add(file.root_of(table)); !level.pages.empty();) {
    database.charge(static_cast<std::int64_t>(level.pages.size() * file.page_size()));
    file.read(level.pages[0], page.data());
    if (page[0] == kLeafPage) break;
    for (const std::uint32_t inner : std::exchange(level.pages, {})) {
      file.read(inner, page.data());
      const std::size_t cells = read_big_endian(&page[kCellCountAt], 2);
      require(page[0] == kInnerPage && header_size(kInnerPage) + 2 * cells <= file.usable_size());
      for (std::size_t i = 0; i < cells; ++i) {
        const std::size_t place = read_big_endian(&page[header_size(kInnerPage) + 2 * i], 2);
        require(place + 4 <= file.usable_size());
        add(read_big_endian(&page[place], 4));
      }
      add(read_big_endian(&page[kLastChildAt], 4));
    }
  }
  return level;
}

}  // namespace warpsight::sqlite

#pragma once

#include <vector>

#include "storage/sqlite/pages.h"

namespace warpsight::sqlite {

// Fills an empty table that has no index, in a file with no journal and no auto-vacuum. SQLite does
// not learn of the change, so the database must be committed before, and only closed afterwards.
class PageWriter {
 public:
  PageWriter(const Database& database, std::string_view table);

  // Keys must rise, from 0 or more, and stay below 2^56.
  void add(const IntegerRow& row);
  void finish();

 private:
  struct Child {
    std::uint32_t page = 0;
    std::int64_t last_key = 0;
  };

  void begin_page(std::uint8_t type);
  void add_cell(std::span<const std::uint8_t> cell);
  const std::uint8_t* finished_page();
  void fill_inner_page(std::span<const Child> children);

  PageFile file_;
  std::uint32_t root_;
  std::vector<std::uint8_t> page_;
  std::size_t cells_ = 0;
  std::size_t lowest_cell_ = 0;  // Cells fill a page from its end.
  std::int64_t last_key_ = 0;
  std::vector<Child> leaves_;
};

}  // namespace warpsight::sqlite

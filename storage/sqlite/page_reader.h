#pragma once

#include <optional>
#include <string>
#include <vector>

#include "storage/sqlite/pages.h"

namespace warpsight::sqlite {

// Reads a table's rows in the order of their keys. It trusts nothing in the file: a page that is
// out of place, or a value that is not an integer or NULL, is an Error.
class PageReader {
 public:
  // `columns` are the table's first, with commas between them. Any later ones are not read.
  PageReader(const Database& database, std::string_view table, std::string_view columns);

  // Goes to the first row whose key is `key` or more.
  void seek(std::int64_t key);
  // Takes the row there, if there is one.
  bool next(IntegerRow& row);

 private:
  // A page on the way from the root to the next row.
  struct Level {
    std::uint32_t number = 0;
    std::vector<std::uint8_t> bytes;
    std::size_t cells = 0;
    std::size_t at = 0;  // The cell, or after the last cell the last child.

    bool is_leaf() const { return bytes[0] == kLeafPage; }
  };

  void descend(std::size_t depth, std::uint32_t page, std::int64_t key);
  const std::uint8_t* cell(const Level& level, std::size_t index) const;
  std::uint32_t child(const Level& level) const;
  void decode(const Level& leaf, IntegerRow& row);
  // The start of a row that goes on in overflow pages: its header, and at least its integers.
  std::span<const std::uint8_t> gather(std::span<const std::uint8_t> rest_of_page,
                                       std::uint64_t size);
  [[noreturn]] void refuse() const;

  PageFile file_;
  std::string table_;
  std::size_t columns_;
  std::uint32_t root_;
  std::vector<Level> path_;
  std::vector<std::uint8_t> gathered_;
  std::size_t leaf_depth_ = 0;
  std::optional<std::int64_t> last_key_;
};

}  // namespace warpsight::sqlite

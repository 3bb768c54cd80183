#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "storage/sqlite/database.h"

// SQLite spends about half a microsecond on a row, which is minutes for a large trace. So a table
// of integers can also be read and written as the pages of its b-tree, whose layout is fixed for
// good: https://www.sqlite.org/fileformat2.html
namespace warpsight::sqlite {

// A row of a table whose first column is its INTEGER PRIMARY KEY, and whose others hold integers.
struct IntegerRow {
  // So few that a row never overflows a page.
  static constexpr std::size_t kMostColumns = 16;

  bool is_null(std::size_t column) const { return column >= count || (nulls >> column & 1U) != 0; }
  void push_back(std::int64_t value) { values[count++] = value; }
  void push_null() {
    nulls |= 1U << count;
    push_back(0);
  }

  std::array<std::int64_t, kMostColumns> values;
  std::size_t count = 0;  // Later columns are NULL.
  std::uint32_t nulls = 0;
};

// A page begins with its type. Its header is followed by two bytes for the place of each cell.
inline constexpr std::uint8_t kInnerPage = 5;
inline constexpr std::uint8_t kLeafPage = 13;
inline constexpr std::size_t kCellCountAt = 3;
inline constexpr std::size_t kLowestCellAt = 5;
inline constexpr std::size_t kLastChildAt = 8;
constexpr std::size_t header_size(std::uint8_t type) {
  return type == kLeafPage ? 8 : 12;
}

// A row lists the type of each value, and then the values. This is the size of each type.
inline constexpr std::array<std::uint8_t, 10> kValueSizes = {0, 1, 2, 3, 4, 6, 8, 8, 0, 0};
inline constexpr std::uint8_t kNullType = 0;
inline constexpr std::uint8_t kRealType = 7;
inline constexpr std::uint8_t kZeroType = 8;
inline constexpr std::uint8_t kOneType = 9;

inline std::uint64_t read_big_endian(const std::uint8_t* at, std::size_t size) {
  std::uint64_t value = 0;
  for (std::size_t i = 0; i < size; ++i) value = value << 8 | at[i];
  return value;
}

inline void write_big_endian(std::uint8_t* at, std::size_t size, std::uint64_t value) {
  for (; size > 0; value >>= 8) at[--size] = static_cast<std::uint8_t>(value);
}

inline std::uint64_t take_varint(const std::uint8_t*& at) {
  std::uint64_t value = 0;
  for (int i = 0; i < 8; ++i) {
    const std::uint8_t byte = *at++;
    value = value << 7 | (byte & 0x7FU);
    if (byte < 0x80) return value;
  }
  return value << 8 | *at++;
}

// Written out, so that compilers make it one load.
inline std::int64_t eight_bytes_at(const std::uint8_t* at) {
  using Word = std::uint64_t;
  return static_cast<std::int64_t>(Word{at[0]} << 56 | Word{at[1]} << 48 | Word{at[2]} << 40 |
                                   Word{at[3]} << 32 | Word{at[4]} << 24 | Word{at[5]} << 16 |
                                   Word{at[6]} << 8 | Word{at[7]});
}

// A row overflows if it is longer than a page less this.
inline constexpr std::size_t kLeafOverhead = 35;

// How much of a row lies in its leaf: https://www.sqlite.org/fileformat2.html#b_tree_pages
constexpr std::size_t local_size(std::uint64_t size, std::size_t usable) {
  if (size <= usable - kLeafOverhead) return size;
  const std::size_t least = (usable - 12) * 32 / 255 - 23;
  const std::size_t local = least + (size - least) % (usable - 4);
  return local > usable - kLeafOverhead ? least : local;
}

// The file of an open database, past SQLite's cache. Pages count from 1.
class PageFile {
 public:
  explicit PageFile(const Database& database);

  // The bytes of a page that a b-tree may use.
  std::size_t usable_size() const { return usable_size_; }
  std::size_t page_size() const { return page_size_; }
  // 0 if there is no such table.
  std::uint32_t root_of(std::string_view table) const;

  void read(std::uint32_t page, std::uint8_t* bytes, std::size_t count = 1) const;
  void write(std::uint32_t page, const std::uint8_t* bytes);
  // Returns the new page's number. It is a part of the database only after save_page_count().
  std::uint32_t append(const std::uint8_t* bytes);
  void save_page_count();

 private:
  std::int64_t offset_of(std::uint32_t page) const;

  const Database& database_;
  sqlite3_file* file_ = nullptr;
  std::size_t page_size_;
  std::size_t usable_size_;
  std::uint32_t page_count_;
};

}  // namespace warpsight::sqlite

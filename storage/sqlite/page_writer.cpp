#include "storage/sqlite/page_writer.h"

#include <algorithm>
#include <bit>
#include <string>

#include "base/error.h"

namespace warpsight::sqlite {
namespace {

constexpr std::size_t kLongestKey = 8;

// Seven bits a byte, the highest first.
std::uint8_t* write_varint(std::uint8_t* at, std::uint64_t value) {
  for (int shift = (63 - std::countl_zero(value | 1)) / 7 * 7; shift > 0; shift -= 7)
    *at++ = static_cast<std::uint8_t>(value >> shift | 0x80);
  *at++ = static_cast<std::uint8_t>(value & 0x7F);
  return at;
}

std::uint8_t type_of(std::int64_t value) {
  if (value == 0 || value == 1) return value == 0 ? kZeroType : kOneType;
  constexpr std::array<std::uint8_t, 8> kBySize = {1, 2, 3, 4, 5, 5, 6, 6};
  const auto magnitude = static_cast<std::uint64_t>(value < 0 ? ~value : value);
  return kBySize[static_cast<std::size_t>(64 - std::countl_zero(magnitude)) / 8];
}

}  // namespace

PageWriter::PageWriter(const Database& database, std::string_view table)
    : file_(database), root_(file_.root_of(table)), page_(file_.page_size()) {
  // An index would stay empty, and SQLite would then give wrong answers with no error.
  if (database.prepare("SELECT 1 FROM pragma_index_list(?)").bind(table).step())
    throw Error("the table '" + std::string(table) + "' has an index, so it needs SQL to fill it");
  begin_page(kLeafPage);
}

// A cell is the size of the record, the key, and the record. That begins with its header's size.
void PageWriter::add(const IntegerRow& row) {
  static_assert(1 + 9 * IntegerRow::kMostColumns < 1 << 14, "the size takes at most two bytes");
  std::array<std::uint8_t, 2 + kLongestKey + 1 + 9 * IntegerRow::kMostColumns> cell;
  std::array<std::uint8_t, IntegerRow::kMostColumns> types;
  std::size_t size = 1 + row.count;
  for (std::size_t i = 0; i < row.count; ++i) {
    types[i] = i == 0 || row.is_null(i) ? kNullType : type_of(row.values[i]);
    size += kValueSizes[types[i]];
  }
  std::uint8_t* end = write_varint(cell.data(), size);
  end = write_varint(end, static_cast<std::uint64_t>(row.values[0]));
  *end++ = static_cast<std::uint8_t>(1 + row.count);
  end = std::copy_n(types.begin(), row.count, end);
  for (std::size_t i = 1; i < row.count; ++i) {
    write_big_endian(end, kValueSizes[types[i]], static_cast<std::uint64_t>(row.values[i]));
    end += kValueSizes[types[i]];
  }
  const std::span<const std::uint8_t> whole(cell.data(), end);
  if (header_size(kLeafPage) + 2 * (cells_ + 1) + whole.size() > lowest_cell_) {
    leaves_.push_back({file_.append(finished_page()), last_key_});
    begin_page(kLeafPage);
  }
  add_cell(whole);
  last_key_ = row.values[0];
}

void PageWriter::finish() {
  if (!leaves_.empty()) {
    std::vector<Child> level = std::move(leaves_);
    level.push_back({file_.append(finished_page()), last_key_});
    const std::size_t most = (file_.usable_size() - header_size(kInnerPage)) / (6 + kLongestKey);
    while (level.size() > most) {
      // In equal shares, since a page must not be left with one child.
      const std::size_t pages = (level.size() + most - 1) / most;
      std::vector<Child> above;
      above.reserve(pages);
      for (std::size_t i = 0; i < pages; ++i) {
        const std::span<const Child> share(level.data() + level.size() * i / pages,
                                           level.data() + level.size() * (i + 1) / pages);
        fill_inner_page(share);
        above.push_back({file_.append(finished_page()), share.back().last_key});
      }
      level = std::move(above);
    }
    fill_inner_page(level);
  }
  file_.write(root_, finished_page());
  file_.save_page_count();
}

void PageWriter::begin_page(std::uint8_t type) {
  std::ranges::fill(page_, 0);
  page_[0] = type;
  cells_ = 0;
  lowest_cell_ = file_.usable_size();
}

void PageWriter::add_cell(std::span<const std::uint8_t> cell) {
  lowest_cell_ -= cell.size();
  std::ranges::copy(cell, page_.data() + lowest_cell_);
  write_big_endian(&page_[header_size(page_[0]) + 2 * cells_++], 2, lowest_cell_);
}

const std::uint8_t* PageWriter::finished_page() {
  write_big_endian(&page_[kCellCountAt], 2, cells_);
  write_big_endian(&page_[kLowestCellAt], 2, lowest_cell_);
  return page_.data();
}

void PageWriter::fill_inner_page(std::span<const Child> children) {
  begin_page(kInnerPage);
  for (const Child& child : children.first(children.size() - 1)) {
    std::array<std::uint8_t, 4 + kLongestKey> cell{};
    write_big_endian(cell.data(), 4, child.page);
    add_cell({cell.data(), write_varint(&cell[4], static_cast<std::uint64_t>(child.last_key))});
  }
  write_big_endian(&page_[kLastChildAt], 4, children.back().page);
}

}  // namespace warpsight::sqlite

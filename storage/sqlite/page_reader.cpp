#include "storage/sqlite/page_reader.h"

#include <algorithm>
#include <limits>

#include "base/error.h"

namespace warpsight::sqlite {
namespace {

// As in SQLite.
constexpr std::size_t kDeepest = 20;
// Of a row with as many columns as SQLite allows by default.
constexpr std::size_t kLongestHeader = 10'000;
// After a page, so that a cell can be read first and measured afterwards.
constexpr std::size_t kSlack = 32 + 9 * IntegerRow::kMostColumns;

}  // namespace

PageReader::PageReader(const Database& database, std::string_view table, std::string_view columns)
    : file_(database),
      table_(table),
      columns_(1 + static_cast<std::size_t>(std::ranges::count(columns, ','))),
      root_(file_.root_of(table)),
      path_(kDeepest) {
  Statement found = database.prepare(
      "SELECT group_concat(name, ',') FROM pragma_table_info(?) WHERE cid < ? AND dflt_value "
      "ISNULL");
  found.bind(table).bind(static_cast<std::int64_t>(columns_)).step();
  if (root_ == 0 || found.bytes(0) != columns)
    throw Error("the table '" + table_ + "' is missing or has other columns");
  seek(std::numeric_limits<std::int64_t>::min());
}

void PageReader::seek(std::int64_t key) {
  descend(0, root_, key);
  last_key_.reset();
}

bool PageReader::next(IntegerRow& row) {
  while (path_[leaf_depth_].at == path_[leaf_depth_].cells) {
    std::size_t depth = leaf_depth_;
    while (depth > 0 && path_[depth - 1].at == path_[depth - 1].cells) --depth;
    if (depth == 0) return false;
    ++path_[depth - 1].at;
    descend(depth, child(path_[depth - 1]), std::numeric_limits<std::int64_t>::min());
  }
  decode(path_[leaf_depth_], row);
  ++path_[leaf_depth_].at;
  // With this, and no empty page, a forged tree cannot make us read a page over and over.
  if (last_key_ && row.values[0] <= *last_key_) refuse();
  last_key_ = row.values[0];
  return true;
}

void PageReader::descend(std::size_t depth, std::uint32_t page, std::int64_t key) {
  for (; depth < kDeepest; page = child(path_[depth++])) {
    Level& level = path_[depth];
    if (level.bytes.empty() || level.number != page) {
      level.bytes.resize(file_.page_size() + kSlack);
      file_.read(page, level.bytes.data());
      level.number = page;
      level.cells = read_big_endian(&level.bytes[kCellCountAt], 2);
    }
    if ((!level.is_leaf() && level.bytes[0] != kInnerPage) || (level.cells == 0 && depth > 0) ||
        header_size(level.bytes[0]) + 2 * level.cells > file_.usable_size())
      refuse();
    level.at = 0;
    for (std::size_t end = level.cells; level.at < end;) {
      const std::size_t middle = (level.at + end) / 2;
      const std::uint8_t* at = cell(level, middle);
      level.is_leaf() ? void(take_varint(at)) : void(at += 4);
      static_cast<std::int64_t>(take_varint(at)) < key ? level.at = middle + 1 : end = middle;
    }
    leaf_depth_ = depth;
    if (level.is_leaf()) return;
  }
  refuse();
}

const std::uint8_t* PageReader::cell(const Level& level, std::size_t index) const {
  const std::size_t place =
      read_big_endian(&level.bytes[header_size(level.bytes[0]) + 2 * index], 2);
  if (place >= file_.usable_size()) refuse();
  return &level.bytes[place];
}

std::uint32_t PageReader::child(const Level& level) const {
  return static_cast<std::uint32_t>(read_big_endian(
      level.at == level.cells ? &level.bytes[kLastChildAt] : cell(level, level.at), 4));
}

std::span<const std::uint8_t> PageReader::gather(std::span<const std::uint8_t> rest_of_page,
                                                 std::uint64_t size) {
  const std::size_t usable = file_.usable_size();
  const std::size_t local = local_size(size, usable);
  if (local + 4 > rest_of_page.size()) refuse();
  const std::uint8_t* at = rest_of_page.data();
  const std::uint64_t header = take_varint(at);
  if (header > kLongestHeader) refuse();
  const std::size_t wanted = std::min(size, header + 8 * IntegerRow::kMostColumns);
  gathered_.assign(rest_of_page.data(), rest_of_page.data() + local);
  for (std::uint64_t next = read_big_endian(&rest_of_page[local], 4); gathered_.size() < wanted;) {
    std::vector<std::uint8_t> page(file_.page_size());
    file_.read(static_cast<std::uint32_t>(next), page.data());
    next = read_big_endian(page.data(), 4);
    gathered_.insert(gathered_.end(), page.data() + 4, page.data() + usable);
  }
  gathered_.resize(wanted + kSlack);
  return {gathered_.data(), wanted};
}

void PageReader::decode(const Level& leaf, IntegerRow& row) {
  const std::uint8_t* at = cell(leaf, leaf.at);
  std::uint64_t size = take_varint(at);
  row.values[0] = static_cast<std::int64_t>(take_varint(at));
  const std::ptrdiff_t room = leaf.bytes.data() + file_.usable_size() - at;
  if (room < 0) refuse();
  // Only a long value in a column that the user added makes a row overflow.
  if (size > file_.usable_size() - kLeafOverhead) {
    const std::span<const std::uint8_t> start = gather({at, static_cast<std::size_t>(room)}, size);
    at = start.data();
    size = start.size();
  } else if (size > static_cast<std::uint64_t>(room)) {
    refuse();
  }
  const std::uint8_t* record = at;
  const std::uint64_t header = take_varint(at);
  if (header > size || at >= record + header) refuse();
  const std::uint8_t* value = record + header;
  const std::size_t count = std::min(columns_, static_cast<std::size_t>(value - at));
  std::uint32_t nulls = 0;
  for (std::size_t i = 1; i < count; ++i) {
    const std::uint8_t type = at[i];
    if (type >= kValueSizes.size() || type == kRealType) refuse();
    const std::size_t bytes = kValueSizes[type];
    row.values[i] = bytes == 0 ? type == kOneType : eight_bytes_at(value) >> (64 - 8 * bytes);
    nulls |= (type == kNullType ? 1U : 0U) << i;
    value += bytes;
  }
  if (*at != kNullType || value > record + size) refuse();
  row.count = count;
  row.nulls = nulls;
}

void PageReader::refuse() const {
  throw Error("the table '" + table_ + "' has an invalid page or row");
}

}  // namespace warpsight::sqlite

#include "storage/import/database/record_reader.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "base/error.h"
#include "base/text.h"
#include "storage/model/string_pool.h"

namespace warpsight::sqlite {
namespace {

constexpr std::size_t kBatchBytes = 512 << 10;
// After a page or a record, so that a number can be read first and measured afterwards.
constexpr std::size_t kRecordSlack = 32;
constexpr std::uint64_t kFirstTextType = 12;

// The types 10 and 11 are reserved, and SQLite reads them as NULL.
constexpr std::uint64_t size_of_type(std::uint64_t type) {
  return type >= kFirstTextType      ? (type - kFirstTextType) / 2
         : type < kValueSizes.size() ? kValueSizes[type]
                                     : 0;
}

constexpr auto kSizeOfShortType = [] {
  std::array<std::uint8_t, 0x80> sizes{};
  for (std::size_t type = 0; type < sizes.size(); ++type)
    sizes[type] = static_cast<std::uint8_t>(size_of_type(type));
  return sizes;
}();

}  // namespace

// Decodes the leaves of one batch. https://www.sqlite.org/fileformat2.html#record_format
class RecordReader::Decoder {
 public:
  Decoder(const RecordReader& reader, RowBatch& rows)
      : reader_(reader), rows_(rows), fields_(reader.width_ + 1) {}

  void read_leaf(const std::uint8_t* page) {
    const std::size_t usable = reader_.file_.usable_size();
    const std::size_t cells = read_big_endian(page + kCellCountAt, 2);
    if (page[0] != kLeafPage || header_size(kLeafPage) + 2 * cells > usable) reader_.refuse();
    std::size_t used = 0;
    for (std::size_t i = 0; i < cells; ++i) {
      const std::size_t place = read_big_endian(page + header_size(kLeafPage) + 2 * i, 2);
      if (place >= usable) reader_.refuse();
      const std::uint8_t* at = page + place;
      const std::uint64_t size = take_varint(at);
      rowid_ = static_cast<std::int64_t>(take_varint(at));
      const std::size_t local = local_size(size, usable);
      const std::size_t end = static_cast<std::size_t>(at - page) + local + (local < size ? 4 : 0);
      // Cells that overlap would give far more than the file holds.
      used += end - place;
      if (end > usable || used > usable) reader_.refuse();
      if (local == size) {
        read_record(at, size);
      } else if (gather(at, local, size)) {
        read_record(gathered_.data(), size);
      } else {
        rows_.lacks_rows = true;
      }
    }
  }

 private:
  // Where a column's type and its value begin in the record.
  struct Field {
    std::uint32_t type_at = 0;
    std::uint32_t value_at = 0;
  };

  bool gather(const std::uint8_t* start, std::size_t local, std::uint64_t size) {
    if (size > INT32_MAX) reader_.refuse();
    gathered_.assign(start, start + local);
    std::vector<std::uint8_t> page(reader_.file_.page_size());
    for (std::uint64_t next = read_big_endian(start + local, 4); gathered_.size() < size;) {
      if (!reader_.has(static_cast<std::uint32_t>(next))) return false;
      if (++reader_.overflow_pages_ > reader_.whole_pages_) reader_.refuse();
      reader_.file_.read(static_cast<std::uint32_t>(next), page.data());
      next = read_big_endian(page.data(), 4);
      gathered_.insert(gathered_.end(), page.data() + 4, page.data() + reader_.file_.usable_size());
    }
    gathered_.resize(size + kRecordSlack);
    return true;
  }

  void find_fields(std::uint64_t size, std::size_t width) {
    const std::uint8_t* const record = record_;
    const std::uint8_t* at = record;
    std::uint64_t value_at = take_varint(at);
    if (value_at > size) reader_.refuse();
    const std::uint8_t* const end = record + value_at;
    Field* field = fields_.data();
    for (const Field* last = field + width; field != last && at < end; ++field) {
      *field = {static_cast<std::uint32_t>(at - record), static_cast<std::uint32_t>(value_at)};
      if (*at < 0x80) [[likely]] {
        value_at += kSizeOfShortType[*at++];
      } else {
        value_at += std::min(size + 1, size_of_type(take_varint(at)));
      }
    }
    if (at > end || value_at > size) reader_.refuse();
    count_ = static_cast<std::size_t>(field - fields_.data());
    std::fill(field, fields_.data() + width + 1,
              Field{static_cast<std::uint32_t>(at - record), static_cast<std::uint32_t>(value_at)});
  }

  void read_record(const std::uint8_t* record, std::uint64_t size) {
    record_ = record;
    if (reader_.only_ && !is_wanted(size)) return;
    find_fields(size, reader_.width_);
    for (std::size_t column = 0; column < reader_.own_count_; ++column)
      read_cell(column, rows_.own.emplace_back());
    const std::size_t known = shapes_.size();
    const bool has_shape = reader_.own_count_ < reader_.sources_.size();
    const auto shape =
        static_cast<std::uint32_t>(has_shape ? index_of(shapes_.intern(key(size))) : 0);
    rows_.shapes.push_back(shape);
    if (shape < known) return;
    for (std::size_t column = reader_.own_count_; column < reader_.sources_.size(); ++column)
      read_cell(column, rows_.shared.emplace_back());
  }

  bool is_wanted(std::uint64_t size) {
    if (reader_.sources_[0].empty()) return false;
    find_fields(size, std::ranges::max(reader_.sources_[0]) + 1);
    const std::size_t before = rows_.text.size();
    Cell cell;
    read_cell(0, cell);
    const bool is_equal = number_in(cell, rows_.text) == reader_.only_;
    rows_.text.resize(before);
    return is_equal;
  }

  // Rows with the same key have the same shape.
  std::string_view key(std::uint64_t size) {
    if (key_.size() < size + 2 * kRecordSlack) key_.resize(size + 2 * kRecordSlack);
    char* out = key_.data();
    // Most pieces are a few bytes, which are quicker to copy with those that follow.
    const auto append = [&out](const std::uint8_t* from, std::size_t length) {
      constexpr std::size_t kShort = 16;
      length <= kShort ? std::memcpy(out, from, kShort) : std::memcpy(out, from, length);
      out += length;
    };
    const auto append_number = [&out](std::int64_t number) {
      std::memcpy(out, &number, sizeof number);
      out += sizeof number;
    };
    auto head = static_cast<std::int64_t>(count_);
    std::string_view text;
    if (const std::optional<std::size_t> source = reader_.text_with_ids_) {
      const std::uint8_t type = *source < count_ ? record_[fields_[*source].type_at] : kNullType;
      TextIds& ids = rows_.ids.emplace_back(kNoTextIds);
      text = type >= kFirstTextType ? reader_.take_ids_(bytes_of(*source), ids) : bytes_of(*source);
      head = head << 8 | std::min<std::int64_t>(type, kFirstTextType) << 2 | (ids[0] < 0 ? 0 : 2) |
             (ids[1] < 0 ? 0 : 1);
    }
    append_number(head);
    if (reader_.shape_has_rowid_) append_number(rowid_);
    for (const auto& [first, last] : reader_.shape_runs_) {
      const Field from = fields_[first];
      const Field to = fields_[last];
      append(record_ + from.type_at, to.type_at - from.type_at);
      append(record_ + from.value_at, to.value_at - from.value_at);
    }
    if (!text.empty()) append(reinterpret_cast<const std::uint8_t*>(text.data()), text.size());
    return {key_.data(), out};
  }

  // Fills an empty cell where it lies, since putting one together and copying it stalls the CPU.
  [[gnu::always_inline]] void read_cell(std::size_t column, Cell& cell) {
    for (const std::size_t source : reader_.sources_[column]) {
      source < count_ ? read_stored(source, cell) : read_default(source, cell);
      if (cell.type != Cell::Type::Null) return;
      if (reader_.stored_[source].is_rowid) return set_integer(cell, rowid_);
    }
  }

  [[gnu::always_inline]] void read_stored(std::size_t source, Cell& cell) {
    const std::uint8_t type = record_[fields_[source].type_at];
    const std::string_view value = bytes_of(source);
    if (type >= kFirstTextType) return set_text(cell, value);
    if (type == kZeroType || type == kOneType) return set_integer(cell, type == kOneType ? 1 : 0);
    if (value.empty()) return;
    cell.bits = eight_bytes_at(record_ + fields_[source].value_at) >> (64 - 8 * value.size());
    cell.type = type == kRealType ? Cell::Type::Real : Cell::Type::Integer;
  }

  void read_default(std::size_t source, Cell& cell) {
    const StoredColumn& column = reader_.stored_[source];
    if (column.default_number) set_integer(cell, *column.default_number);
    if (column.default_text) set_text(cell, *column.default_text);
  }

  std::string_view bytes_of(std::size_t source) const {
    return {reinterpret_cast<const char*>(record_ + fields_[source].value_at),
            fields_[source + 1].value_at - fields_[source].value_at};
  }

  static void set_integer(Cell& cell, std::int64_t value) {
    cell.bits = value;
    cell.type = Cell::Type::Integer;
  }

  void set_text(Cell& cell, std::string_view text) {
    cell = {std::ssize(rows_.text), static_cast<std::uint32_t>(text.size()), Cell::Type::Text};
    rows_.text += text;
  }

  const RecordReader& reader_;
  RowBatch& rows_;
  StringPool shapes_;
  std::vector<char> key_;
  std::vector<std::uint8_t> gathered_;
  // Of the record in hand. The fields from `count_` on begin where the last one ends.
  const std::uint8_t* record_ = nullptr;
  std::int64_t rowid_ = 0;
  std::vector<Field> fields_;
  std::size_t count_ = 0;
};

std::optional<std::int64_t> number_in(const Cell& cell, std::string_view text) {
  if (cell.type == Cell::Type::Integer) return cell.bits;
  if (cell.type == Cell::Type::Text)
    return parse_integer(text.substr(static_cast<std::size_t>(cell.bits), cell.size));
  const auto real = std::bit_cast<double>(cell.bits);
  if (cell.type == Cell::Type::Null || std::isnan(real)) return std::nullopt;
  return real >= 0x1p63 ? INT64_MAX : real <= -0x1p63 ? INT64_MIN : static_cast<std::int64_t>(real);
}

std::unique_ptr<RecordReader> RecordReader::open(const Database& database,
                                                 const Selection& selection) {
  std::unique_ptr<RecordReader> reader(new RecordReader(database, selection));
  if (!reader->read_columns(database)) return nullptr;
  reader->plan(selection);
  reader->leaves_ = leaves_of(database, selection.table);
  return reader;
}

RecordReader::RecordReader(const Database& database, const Selection& selection)
    : file_(database),
      table_(selection.table),
      own_count_(selection.own_count),
      only_(selection.only),
      take_ids_(selection.take_ids),
      is_cut_off_(database.is_cut_off()),
      whole_pages_(database.stored_size() / file_.page_size()),
      batch_pages_(kBatchBytes / file_.page_size()) {}

bool RecordReader::read_columns(const Database& database) {
  // A few bytes of a record would otherwise stand for a text of any length.
  constexpr std::size_t kLongestDefault = 64;
  Statement encoding = database.prepare("PRAGMA encoding");
  if (!encoding.step() || encoding.bytes(0) != "UTF-8" || file_.root_of(table_) < 2 ||
      sqlite3_table_column_metadata(database.get(), "main", table_.c_str(), "_rowid_", nullptr,
                                    nullptr, nullptr, nullptr, nullptr) != SQLITE_OK)
    return false;
  Statement columns = database.prepare(
      "SELECT name, pk, upper(type) = 'INTEGER', nullif(dflt_value, 'NULL') FROM "
      "pragma_table_xinfo(?)");
  std::size_t keys = 0;
  for (columns.bind(table_); columns.step();) {
    StoredColumn& column = stored_.emplace_back(StoredColumn{
        to_lower(columns.bytes(0)), columns.integer(1) > 0 && columns.integer(2) != 0});
    keys += columns.integer(1) > 0 ? 1U : 0U;
    if (columns.is_null(3)) continue;
    const std::string_view literal = columns.bytes(3);
    column.default_number = parse_integer(literal);
    if (column.default_number) continue;
    const bool is_plain_text = literal.size() >= 2 && literal.size() <= kLongestDefault &&
                               (literal[0] == '\'' || literal[0] == '"') &&
                               literal.find(literal[0], 1) == literal.size() - 1;
    if (!is_plain_text) return false;
    column.default_text = literal.substr(1, literal.size() - 2);
  }
  for (StoredColumn& column : stored_) column.is_rowid &= keys == 1;
  return true;
}

void RecordReader::plan(const Selection& selection) {
  std::vector<bool> in_shape(stored_.size());
  for (const std::vector<std::string>& names : selection.columns) {
    std::vector<std::size_t>& sources = sources_.emplace_back();
    for (const std::string& name : names) {
      const auto found = std::ranges::find(stored_, to_lower(name), &StoredColumn::name);
      if (found == stored_.end()) continue;
      sources.push_back(static_cast<std::size_t>(found - stored_.begin()));
      width_ = std::max(width_, sources.back() + 1);
      if (sources_.size() <= own_count_) continue;
      const bool has_ids = take_ids_ != nullptr && sources_.size() == own_count_ + 1 &&
                           names.size() == 1 && !found->is_rowid;
      if (has_ids) text_with_ids_ = sources.back();
      if (!has_ids) in_shape[sources.back()] = true;
      shape_has_rowid_ |= found->is_rowid;
    }
  }
  for (std::size_t i = 0; i < in_shape.size(); ++i) {
    if (!in_shape[i]) continue;
    if (shape_runs_.empty() || shape_runs_.back().second != i) shape_runs_.emplace_back(i, i);
    ++shape_runs_.back().second;
  }
}

void RecordReader::read(std::size_t batch, RowBatch& rows) const {
  constexpr std::size_t kBytesAtOnce = 64 << 10;
  rows.own.clear();
  rows.shapes.clear();
  rows.shared.clear();
  rows.text.clear();
  rows.lacks_rows = false;
  rows.ids.clear();
  const std::vector<std::uint32_t>& leaves = leaves_.pages;
  Decoder decoder(*this, rows);
  std::vector<std::uint8_t> pages(kBytesAtOnce + kRecordSlack);
  const std::size_t end = std::min(leaves.size(), (batch + 1) * batch_pages_);
  for (std::size_t first = batch * batch_pages_, count = 0; first < end; first += count) {
    count = 1;
    while (first + count < end && (count + 1) * file_.page_size() <= kBytesAtOnce &&
           leaves[first + count] == leaves[first] + count)
      ++count;
    file_.read(leaves[first], pages.data(), count);
    for (std::size_t i = 0; i < count; ++i) decoder.read_leaf(&pages[i * file_.page_size()]);
  }
}

bool RecordReader::has(std::uint32_t page) const {
  if (page < 2 || (page > whole_pages_ && !is_cut_off_)) refuse();
  return page <= whole_pages_;
}

void RecordReader::refuse() const {
  throw Error("the table '" + valid_utf8(table_) + "' has an invalid page or row");
}

}  // namespace warpsight::sqlite

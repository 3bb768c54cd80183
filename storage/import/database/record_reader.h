#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "storage/sqlite/leaves.h"

namespace warpsight::sqlite {

struct Cell {
  enum class Type : std::uint8_t { Null, Integer, Real, Text };

  std::int64_t bits = 0;   // The integer, the bits of the double, or where the text begins.
  std::uint32_t size = 0;  // Of the text.
  Type type = Type::Null;
};

// Empty unless the cell holds a number. `text` is that of its batch.
std::optional<std::int64_t> number_in(const Cell& cell, std::string_view text);

// Numbers in a text that differ from row to row. Negative where there is none.
using TextIds = std::array<std::int64_t, 2>;
inline constexpr TextIds kNoTextIds = {-1, -1};

// What to read of a table.
struct Selection {
  std::string table;
  // Each is read from the first of its columns that exists and is not NULL.
  std::vector<std::vector<std::string>> columns;
  // So many of them differ from row to row. The values of the others are a row's shape, which is
  // decoded once for all rows of a batch that have it.
  std::size_t own_count = 0;
  std::optional<std::int64_t> only;  // Keeps the rows whose first column has this value.
  // Takes ids off the text in the first column of the shape, and returns what is left. Rows whose
  // texts differ only in those have one shape, with the text of the first of them.
  using TakeIds = std::string_view (*)(std::string_view text, TextIds& ids);
  TakeIds take_ids = nullptr;
};

struct RowBatch {
  std::vector<Cell> own;              // Row after row.
  std::vector<std::uint32_t> shapes;  // Of each row, in order of first appearance.
  std::vector<Cell> shared;           // Shape after shape.
  std::vector<TextIds> ids;           // Of each row, or empty.
  std::string text;
  bool lacks_rows = false;  // Some go on in pages that the file has lost.
};

// Reads any columns of another program's table from its pages. That is many times faster than SQL,
// works on all cores, and gives the whole rows of a file that is cut off. It trusts nothing in the
// file, and reads no page twice.
class RecordReader {
 public:
  // Null if the table takes SQL to read, as one without rowids or in UTF-16 does.
  static std::unique_ptr<RecordReader> open(const Database& database, const Selection& selection);

  std::size_t batch_count() const {
    return (leaves_.pages.size() + batch_pages_ - 1) / batch_pages_;
  }
  bool lacks_pages() const { return leaves_.lacks_some; }
  // Several threads may call it at once.
  void read(std::size_t batch, RowBatch& rows) const;

 private:
  struct StoredColumn {
    std::string name;
    bool is_rowid = false;
    // For the rows that are older than the column. Empty if that is NULL.
    std::optional<std::int64_t> default_number;
    std::optional<std::string> default_text;
  };
  class Decoder;

  RecordReader(const Database& database, const Selection& selection);
  bool read_columns(const Database& database);
  void plan(const Selection& selection);
  // Throws Error for a page that a whole file cannot have.
  bool has(std::uint32_t page) const;
  [[noreturn]] void refuse() const;

  PageFile file_;
  std::string table_;
  std::size_t own_count_;
  std::optional<std::int64_t> only_;
  Selection::TakeIds take_ids_;
  bool is_cut_off_;
  std::uint64_t whole_pages_;
  std::size_t batch_pages_;
  std::vector<StoredColumn> stored_;
  std::vector<std::vector<std::size_t>> sources_;  // Of each column that was asked for.
  // The stored columns that make a shape, as runs of neighbours.
  std::vector<std::pair<std::size_t, std::size_t>> shape_runs_;
  std::optional<std::size_t> text_with_ids_;
  bool shape_has_rowid_ = false;
  std::size_t width_ = 0;  // Later columns are not looked at.
  Leaves leaves_;
  mutable std::atomic<std::uint64_t> overflow_pages_ = 0;
};

}  // namespace warpsight::sqlite

#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/progress.h"
#include "storage/import/database/read_ahead.h"

namespace warpsight::nsight {

// The rows of one table, read front to back. Columns are numbered as they were asked for.
class Rows {
 public:
  // `on_loss` is called if the file is cut off, and has lost some of the rows.
  Rows(std::unique_ptr<sqlite::RecordReader> reader, const sqlite::Selection& selection,
       Progress& progress, std::function<void()> on_loss);
  Rows(sqlite::Statement statement, Progress& progress);

  // Reports progress, and throws Cancelled.
  bool next() {
    if (++row_ >= batch_.shapes.size() && !next_batch()) return false;
    own_ = batch_.own.data() + row_ * own_count_;
    shared_ = batch_.shared.data() + shape() * shared_count_;
    return true;
  }

  // Empty unless the cell holds a number.
  [[gnu::always_inline]] std::optional<std::int64_t> number(int column) const {
    const sqlite::Cell& found = cell(column);
    if (found.type == sqlite::Cell::Type::Integer) return found.bits;
    if (found.type == sqlite::Cell::Type::Null) return std::nullopt;
    return sqlite::number_in(found, batch_.text);
  }
  std::int64_t number_or(int column, std::int64_t otherwise) const {
    const sqlite::Cell& found = cell(column);
    return found.type == sqlite::Cell::Type::Integer ? found.bits
                                                     : number(column).value_or(otherwise);
  }
  double real(int column) const;
  // Valid until the next row.
  std::string_view bytes(int column) const;
  std::string text(int column) const;

  // Whether a cell holds just that, which is quicker to ask than number().
  bool is_integer(int column) const { return cell(column).type == sqlite::Cell::Type::Integer; }
  // What Selection::take_ids took off this row's text.
  const sqlite::TextIds& ids() const {
    return batch_.ids.empty() ? sqlite::kNoTextIds : batch_.ids[row_];
  }

  // Within one batch, rows with the same shape differ only in their own columns.
  std::size_t batch() const { return batches_; }
  std::size_t shape() const { return batch_.shapes[row_]; }

 private:
  const sqlite::Cell& cell(int column) const {
    const auto at = static_cast<std::size_t>(column);
    return at < own_count_ ? own_[at] : shared_[at - own_count_];
  }
  bool next_batch();
  bool next_of_statement();

  // One of these two.
  std::unique_ptr<sqlite::ReadAhead> pages_;
  std::optional<sqlite::Statement> statement_;
  Progress& progress_;
  std::function<void()> on_loss_;
  std::size_t own_count_;
  std::size_t shared_count_ = 0;
  sqlite::RowBatch batch_;
  std::size_t batches_ = 0;
  std::size_t row_ = 0;
  const sqlite::Cell* own_ = nullptr;
  const sqlite::Cell* shared_ = nullptr;
  mutable std::vector<std::string> printed_;  // By column, for numbers that are read as text.
};

// Remembers what was made for each shape of row, so that most rows need no look-up.
template <class Value>
class ByShape {
 public:
  // The result is valid until the next call.
  template <class Make>
  Value& get(const Rows& row, const Make& make) {
    if (std::exchange(batch_, row.batch()) != row.batch()) values_.clear();
    if (row.shape() >= values_.size()) values_.resize(row.shape() + 1);
    std::optional<Value>& value = values_[row.shape()];
    if (!value) value = make();
    return *value;
  }

 private:
  std::size_t batch_ = 0;
  std::vector<std::optional<Value>> values_;
};

}  // namespace warpsight::nsight

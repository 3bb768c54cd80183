#include "storage/import/nsight/rows.h"

#include <bit>
#include <charconv>

#include <fmt/core.h>

#include "base/text.h"

namespace warpsight::nsight {

using sqlite::Cell;

Rows::Rows(std::unique_ptr<sqlite::RecordReader> reader, const sqlite::Selection& selection,
           Progress& progress, std::function<void()> on_loss)
    : pages_(std::make_unique<sqlite::ReadAhead>(std::move(reader))),
      progress_(progress),
      on_loss_(std::move(on_loss)),
      own_count_(selection.own_count),
      shared_count_(selection.columns.size() - own_count_),
      printed_(selection.columns.size()) {
  if (pages_->reader().lacks_pages()) on_loss_();
}

Rows::Rows(sqlite::Statement statement, Progress& progress)
    : statement_(std::move(statement)),
      progress_(progress),
      own_count_(static_cast<std::size_t>(sqlite3_column_count(statement_->get()))),
      printed_(own_count_) {}

bool Rows::next_batch() {
  row_ = 0;
  ++batches_;
  if (statement_) return next_of_statement();
  while (pages_->next(batch_)) {
    progress_.advance(static_cast<double>(pages_->taken()) /
                      static_cast<double>(pages_->reader().batch_count()));
    if (batch_.lacks_rows) on_loss_();
    if (!batch_.shapes.empty()) return true;
  }
  batch_ = {};
  return false;
}

bool Rows::next_of_statement() {
  progress_.check();
  if (!statement_->step()) return false;
  batch_.shapes = {0};
  batch_.own.clear();
  batch_.text.clear();
  for (int column = 0; batch_.own.size() < own_count_; ++column) {
    Cell& read = batch_.own.emplace_back();
    const int type = sqlite3_column_type(statement_->get(), column);
    if (type == SQLITE_INTEGER) {
      read = {statement_->integer(column), 0, Cell::Type::Integer};
    } else if (type == SQLITE_FLOAT) {
      read = {std::bit_cast<std::int64_t>(statement_->real(column)), 0, Cell::Type::Real};
    } else if (type != SQLITE_NULL) {
      const std::string_view stored = statement_->bytes(column);
      read = {std::ssize(batch_.text), static_cast<std::uint32_t>(stored.size()), Cell::Type::Text};
      batch_.text += stored;
    }
  }
  return true;
}

double Rows::real(int column) const {
  const Cell& found = cell(column);
  if (found.type == Cell::Type::Real) return std::bit_cast<double>(found.bits);
  if (found.type != Cell::Type::Text) return static_cast<double>(found.bits);
  const std::string_view written = trim(bytes(column));
  double value = 0;
  std::from_chars(written.data(), written.data() + written.size(), value);
  return value;
}

std::string_view Rows::bytes(int column) const {
  const Cell& found = cell(column);
  if (found.type == Cell::Type::Null) return {};
  if (found.type == Cell::Type::Text)
    return std::string_view(batch_.text).substr(static_cast<std::size_t>(found.bits), found.size);
  std::string& printed = printed_[static_cast<std::size_t>(column)];
  printed =
      found.type == Cell::Type::Real ? fmt::format("{}", real(column)) : std::to_string(found.bits);
  return printed;
}

std::string Rows::text(int column) const {
  return valid_utf8(bytes(column));
}

}  // namespace warpsight::nsight

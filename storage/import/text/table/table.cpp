#include "storage/import/text/table/table.h"

#include <algorithm>
#include <span>

#include "base/text.h"
#include "storage/import/text/table/delimited.h"
#include "storage/import/text/table/spaced.h"
#include "storage/import/text/values/words.h"

namespace warpsight::text {
namespace {

constexpr std::size_t kRowsToLearnFrom = 500;
// How much other output may stand between two rows, and between the closing rule and a footer.
constexpr int kMostLinesInside = 30;
constexpr int kMostLinesAfterRule = 3;

constexpr std::string_view kMisfit =
    "Rows do not fit their table's columns: a cell is missing, extra or not a number, or digits "
    "grouped by blanks or commas could be read two ways";

bool is_number(const std::string& cell) {
  return split_quantity(cell).has_value();
}

}  // namespace

Table::Table(Header header, NumberStyle::Fallback fallback)
    : Block(Wrapper(header.prefix)),
      header_(std::move(header)),
      // Semicolons come from a spreadsheet, whose locale could be any.
      style_(header_.separator == ';' ? NumberStyle::Fallback::Refuse : fallback) {
  for (const Column& column : header_.columns)
    numeric_columns_ += is_numeric(column.type) ? 1U : 0U;
}

Verdict Table::read(const Line& line) {
  if (strip(line.text, " \t,;|\"").empty() && !open_quote_) {
    saw_blank_ = true;
    return Verdict::Passed;
  }
  if (const auto verdict = read_special(line)) return *verdict;
  if (is_fence(line.text)) return has_rows_ ? Verdict::Ended : Verdict::Passed;
  if (is_rule(line.text)) return read_rule(line.text);
  if (saw_rule_ && other_lines_ > 0) {
    return ++other_lines_ > kMostLinesAfterRule ? Verdict::Ended : Verdict::Passed;
  }
  if (is_ellipsis(line.text) && other_lines_ == 0 && !saw_rule_) {
    report(DiagnosticCode::RowsCut, "Rows were left out of the table", line.place);
    return Verdict::Taken;
  }
  if (header_.separator != Header::kBlanks) return read_delimited(line);
  auto cells = split_spaced(line.text, header_.columns, column_starts_);
  return cells && has_number(*cells) ? accept(std::move(*cells), line.place) : reject(line);
}

Diagnostics& Table::finish() {
  if (open_quote_)
    report(DiagnosticCode::Dropped, "Rows end inside a quoted cell", open_quote_->place);
  if (!has_rows_) report_doubtful();
  flush_rows();
  return complete().run.diagnostics;
}

Verdict Table::read_rule(std::string_view rule) {
  if (!has_rows_) {
    column_starts_.clear();
    for (const std::string_view dashes : split_words(rule)) {
      column_starts_.push_back(in_front_of(dashes, rule).size());
    }
    saw_blank_ = false;
    return Verdict::Taken;
  }
  // After a blank line it more likely belongs to a heading or to the next table.
  const bool closes = !saw_rule_ && !saw_blank_ && (other_lines_ == 0 || contains(trim(rule), " "));
  if (other_lines_ == 0) report_doubtful();
  saw_rule_ = true;
  return closes ? Verdict::Taken : Verdict::Passed;
}

Verdict Table::read_delimited(const Line& line) {
  std::string joined;
  Line whole = line;
  if (open_quote_ && std::ranges::count(line.text, '"') % 2 == 1) {
    joined = open_quote_->cells[0] + " " + std::string(line.text);
    whole = {joined, open_quote_->place};
  } else if (open_quote_) {
    report(DiagnosticCode::Dropped, "Rows end inside a quoted cell", open_quote_->place);
  }
  open_quote_.reset();
  auto [cells, quote_is_open] = split_delimited(whole.text, header_.separator);
  if (quote_is_open && joined.empty() && other_lines_ == 0) {
    open_quote_ = {{std::string(line.text)}, line.place};
    return Verdict::Taken;
  }
  if (!has_rows_ && take_units(cells)) return Verdict::Taken;
  // A sum that someone added in a spreadsheet would count all rows twice.
  if (has_rows_ && is_one_of(to_lower(cells[0]), "total|total:|totals|grand total"))
    return Verdict::Taken;
  if (quote_is_open || !fit_to_columns(cells) || !has_number(cells)) return reject(whole);
  cells.resize(header_.columns.size());
  return accept(std::move(cells), whole.place);
}

// nvprof and Nsight Compute put the units in a row of their own.
bool Table::take_units(const Cells& cells) {
  const auto is_unit = [](const std::string& cell) {
    return !cell.empty() && is_metric_unit(strip(cell, "()[]"));
  };
  if (std::ranges::any_of(cells, is_number) || std::ranges::none_of(cells, is_unit)) return false;
  for (std::size_t i = 0; i < std::min(cells.size(), header_.columns.size()); ++i) {
    Column& column = header_.columns[i];
    if (column.unit.empty()) column.set_unit(strip(cells[i], "()[]"));
  }
  return true;
}

bool Table::fit_to_columns(Cells& cells) const {
  // A spreadsheet pads all lines to the longest.
  std::span<const Column> columns = header_.columns;
  while (columns.back().key.empty() && columns.back().title.empty())
    columns = columns.first(columns.size() - 1);
  while (cells.size() > columns.size() && cells.back().empty()) cells.pop_back();
  // Empty cells at the end of a line do not always survive.
  while (cells.size() < columns.size()) {
    const Column& absent = columns[cells.size()];
    const bool may_go =
        header_.separator == '|' || header_.separator == '\t' || !is_numeric(absent.type);
    if (!may_go || (absent.presence == Presence::Always && !absent.key.empty())) return false;
    cells.emplace_back();
  }
  if (cells.size() == columns.size()) return true;

  // Separators in a name that was not quoted. They could also be in a number, which would shift
  // a number into the name.
  const auto name = std::ranges::find(columns, CellType::Name, &Column::type);
  if (name == columns.end()) return false;
  const auto first = cells.begin() + (name - columns.begin());
  const auto last = first + static_cast<std::ptrdiff_t>(cells.size() - columns.size());
  if (is_number(*first) || is_number(*last)) return false;
  const std::string separator = header_.separator == '|' ? "|" : ", ";
  for (auto part = first + 1; part <= last; ++part) *first += separator + *part;
  cells.erase(first + 1, last + 1);
  return true;
}

bool Table::has_number(const Cells& cells) const {
  for (std::size_t i = 0; i < cells.size(); ++i) {
    if (is_numeric(header_.columns[i].type) && is_number(cells[i])) return true;
  }
  return numeric_columns_ == 0;
}

Verdict Table::accept(Cells cells, Place place) {
  report_doubtful();
  has_rows_ = true;
  saw_rule_ = saw_blank_ = false;
  other_lines_ = 0;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const Column& column = header_.columns[i];
    const auto quantity =
        is_numeric(column.type) || column.key.empty() ? split_quantity(cells[i]) : std::nullopt;
    if (!quantity) continue;
    style_.learn_spacing(*quantity);
    if (column.type == CellType::Count) {
      style_.learn_from_count(quantity->number);
    } else {
      style_.learn(quantity->number);
    }
  }
  if (waiting_.size() == kRowsToLearnFrom) flush_rows();
  waiting_.push_back({std::move(cells), place});
  return Verdict::Taken;
}

Verdict Table::reject(const Line& line) {
  const bool is_like_row =
      longest_run_of_numbers(line.text) >= std::clamp<std::size_t>(numeric_columns_, 1, 2);
  if (is_like_row && other_lines_ == 0 && !saw_blank_ && !saw_rule_) {
    report(DiagnosticCode::Dropped, kMisfit, line.place);
    // Not taken, since it could start another block.
    return Verdict::Passed;
  }
  if (is_like_row) doubtful_.push_back(line.place);
  if (!is_like_row || doubtful_.size() > kRowsToLearnFrom) ++other_lines_;
  return other_lines_ > kMostLinesInside ? Verdict::Ended : Verdict::Passed;
}

void Table::report_doubtful() {
  for (const Place place : doubtful_) report(DiagnosticCode::Dropped, kMisfit, place);
  doubtful_.clear();
}

void Table::flush_rows() {
  for (const Waiting& row : waiting_) {
    try {
      add_row({header_, style_, row.cells, row.place});
    } catch (const BadValue& bad) {
      report(bad, row.place);
    }
  }
  waiting_.clear();
}

bool Table::continue_cell(std::string_view key, std::string_view text) {
  const auto index = header_.index_of(key);
  if (!index || waiting_.empty() || saw_rule_) return false;
  std::string& cell = waiting_.back().cells[*index];
  if (!cell.empty()) cell += '\n';
  cell += text;
  return true;
}

}  // namespace warpsight::text

#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "storage/import/text/scan/tool.h"
#include "storage/import/text/table/header.h"
#include "storage/import/text/table/row.h"

namespace warpsight::text {

// The lines below a header, in any layout. It tells rows from rules and from other output, and
// reports the rows that cannot be read. A tool's reader only says what a row means.
class Table : public Block {
 public:
  explicit Table(Header header,
                 NumberStyle::Fallback fallback = NumberStyle::Fallback::PointIsDecimal);

  Verdict read(const Line& line) final;
  Diagnostics& finish() final;
  bool is_bare_header() const final { return !has_rows_; }

 protected:
  // Sees each line first, for footers and the like. Empty leaves the line to the table.
  virtual std::optional<Verdict> read_special(const Line& /*line*/) { return std::nullopt; }
  // May throw BadValue, before it has changed anything.
  virtual void add_row(const Row& row) = 0;
  // Called after the last row. Returns the run that the table belongs to.
  virtual Draft& complete() = 0;

  const Header& header() const { return header_; }
  const NumberStyle& style() const { return style_; }
  // Rows wait until enough were seen to know how their numbers are written. This adds them now.
  void flush_rows();
  // Adds a line to a cell of the latest row. False if there is no such row.
  bool continue_cell(std::string_view key, std::string_view text);

 private:
  using Cells = std::vector<std::string>;
  struct Waiting {
    Cells cells;
    Place place;
  };

  Verdict read_rule(std::string_view rule);
  Verdict read_delimited(const Line& line);
  bool take_units(const Cells& cells);
  bool fit_to_columns(Cells& cells) const;
  bool has_number(const Cells& cells) const;
  Verdict accept(Cells cells, Place place);
  Verdict reject(const Line& line);
  void report_doubtful();

  Header header_;
  NumberStyle style_;
  std::size_t numeric_columns_ = 0;
  std::vector<std::size_t> column_starts_;
  std::vector<Waiting> waiting_;
  std::optional<Waiting> open_quote_;  // One cell: the line so far.
  // Lines like rows that stand apart from the table. They count once a later row shows them to
  // be inside it.
  std::vector<Place> doubtful_;
  bool has_rows_ = false;
  // Since the latest row:
  bool saw_rule_ = false;
  bool saw_blank_ = false;
  int other_lines_ = 0;
};

}  // namespace warpsight::text

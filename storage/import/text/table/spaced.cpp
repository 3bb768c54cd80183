#include "storage/import/text/table/spaced.h"

#include <algorithm>

#include "base/text.h"
#include "storage/import/text/values/units.h"
#include "storage/import/text/values/words.h"

namespace warpsight::text {
namespace {

using Cells = std::vector<std::string_view>;

bool fits_number(std::string_view cell, const Column& column) {
  const auto quantity = split_quantity(cell);
  if (!quantity) {
    return column.type == CellType::Reading && (cell.ends_with(')') || cell.starts_with('<'));
  }
  const bool is_bare = quantity->unit.empty();
  if (is_bare && (cell == "0" || !column.unit.empty())) return true;
  switch (column.type) {
    case CellType::Time:
      return time_shift(quantity->unit).has_value();
    case CellType::Bytes:
      return bytes_in(quantity->unit, SizeBase::Binary).has_value();
    case CellType::Percent:
      return is_bare || quantity->unit == "%";
    case CellType::Reading:
      return true;
    default:
      return is_bare;
  }
}

bool fits(std::string_view cell, const Column& column) {
  if (cell.empty()) return column.presence == Presence::Optional;
  if (is_missing(cell)) return true;
  switch (column.type) {
    case CellType::Choice:
      return is_one_of(cell, column.choices);
    case CellType::Fault:
      return contains(cell, " ") == cell.starts_with("PC");
    case CellType::Shapes:
      return cell.starts_with('[');
    case CellType::Triple:
      return cell.find_first_not_of("0123456789(), ") == std::string_view::npos &&
             split_words(strip(cell, "()")).size() == 3;
    default:
      return !is_numeric(column.type) || fits_number(cell, column);
  }
}

std::optional<Cells> by_position(std::string_view line, const std::vector<Column>& columns,
                                 const std::vector<std::size_t>& starts) {
  if (starts.size() != columns.size()) return std::nullopt;
  Cells cells;
  for (std::size_t i = 0, begin = 0; i < columns.size(); ++i) {
    const std::size_t end =
        i + 1 < starts.size() ? std::min(starts[i + 1], line.size()) : line.size();
    if (end < line.size() && !is_blank(line[end - 1])) return std::nullopt;
    cells.push_back(trim(line.substr(begin, end - begin)));
    if (!fits(cells.back(), columns[i])) return std::nullopt;
    begin = end;
  }
  return cells;
}

// Assigns the pieces of a line to the columns, in order, and backs up when one does not fit.
class CellAssigner {
 public:
  // With `are_words`, a cell may take several pieces.
  CellAssigner(Cells pieces, const std::vector<Column>& columns, bool are_words)
      : pieces_(std::move(pieces)),
        columns_(columns),
        are_words_(are_words),
        cells_(columns.size()),
        dead_ends_(columns.size() * (pieces_.size() + 1)) {}

  std::optional<Cells> assign() {
    if (!assign_from(0, 0)) return std::nullopt;
    return std::move(cells_);
  }

 private:
  bool assign_from(std::size_t column, std::size_t first) {
    if (column == columns_.size()) return first == pieces_.size();
    // Each state is tried once, which keeps optional columns from costing exponential time.
    const std::size_t state = column * (pieces_.size() + 1) + first;
    if (dead_ends_[state]) return false;
    const std::size_t most = most_pieces(column, first);
    const bool shortest_first = columns_[column].type <= CellType::Text;
    for (std::size_t tried = 0; tried < most; ++tried) {
      const std::size_t count = shortest_first ? tried + 1 : most - tried;
      cells_[column] = spanning(pieces_[first], pieces_[first + count - 1]);
      if (accepts(column, first, count) && assign_from(column + 1, first + count)) return true;
    }
    cells_[column] = {};
    if (columns_[column].presence == Presence::Optional && assign_from(column + 1, first))
      return true;
    dead_ends_[state] = true;
    return false;
  }

  std::size_t most_pieces(std::size_t column, std::size_t first) const {
    constexpr std::size_t kMostInText = 10;
    const std::size_t left = pieces_.size() - first;
    const CellType type = columns_[column].type;
    if (type == CellType::Rest) return left;
    if (!are_words_) return std::min<std::size_t>(left, 1);
    switch (type) {
      case CellType::Name:
        return left;
      case CellType::Text:
        return std::min(left, kMostInText);
      case CellType::Shapes:
        return column + 1 == columns_.size() ? left : shape_words(first);
      case CellType::Triple:
        return std::min<std::size_t>(left, 3);
      // An optional word could not be told from the last word of a name.
      case CellType::Word:
        return columns_[column].presence == Presence::Optional ? 0 : std::min<std::size_t>(left, 1);
      default:
        return std::min<std::size_t>(left, 2);
    }
  }

  std::size_t shape_words(std::size_t first) const {
    std::size_t last = first;
    while (last < pieces_.size() &&
           pieces_[last].find_first_not_of("[]0123456789,.") == std::string_view::npos &&
           (last == first || pieces_[last - 1].ends_with(','))) {
      ++last;
    }
    return last - first;
  }

  bool accepts(std::size_t column, std::size_t first, std::size_t count) const {
    const CellType type = columns_[column].type;
    if (!fits(cells_[column], columns_[column])) return false;
    if (count == 1) return true;
    const auto last = split_quantity(pieces_[first + count - 1]);
    // A number's second word is its unit. Digits grouped by blanks cannot be told from two cells.
    if (is_numeric(type))
      return !last && (type != CellType::Reading || !split_quantity(pieces_[first]));
    if (type != CellType::Name) return true;
    // A name must not swallow cells that the header has no column for.
    const bool after_numbers = column > 0 && is_numeric(columns_[column - 1].type);
    const bool ends_in_cell = last && (last->unit == "%" || time_shift(last->unit)) &&
                              contains(last->number, ".") && column + 1 < columns_.size();
    return !(after_numbers && split_quantity(pieces_[first])) && !ends_in_cell;
  }

  Cells pieces_;
  const std::vector<Column>& columns_;
  bool are_words_;
  Cells cells_;
  std::vector<bool> dead_ends_;
};

}  // namespace

std::optional<std::vector<std::string>> split_spaced(std::string_view line,
                                                     const std::vector<Column>& columns,
                                                     const std::vector<std::size_t>& starts) {
  // Far more than the longest kernel name has. It bounds the search.
  constexpr std::size_t kMostWords = 5000;
  std::optional<Cells> cells = by_position(line, columns, starts);
  for (const bool by_words : {false, true}) {
    if (cells) break;
    Cells pieces = by_words ? split_words(line) : split_at_gaps(line);
    if (pieces.size() <= kMostWords)
      cells = CellAssigner(std::move(pieces), columns, by_words).assign();
  }
  if (!cells) return std::nullopt;
  return std::vector<std::string>(cells->begin(), cells->end());
}

}  // namespace warpsight::text

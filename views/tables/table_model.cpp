#include "views/tables/table_model.h"

#include <algorithm>
#include <cmath>

#include "views/qt_text.h"
#include "views/theme.h"

namespace warpsight {
namespace {

// An index's id is 0 at the top level, and for a child its parent's row in the data, plus one.
constexpr quintptr kTopLevel = 0;

double number_in(const Cell& cell) {
  const auto* integer = std::get_if<std::int64_t>(&cell);
  return integer == nullptr ? 0 : static_cast<double>(*integer);
}

QVariant alignment_of(const Heading& heading) {
  return static_cast<int>((heading.is_text() ? Qt::AlignLeft : Qt::AlignRight) | Qt::AlignVCenter);
}

QRgb colour_of(const Cell& cell, const Heading& heading, bool is_first_column) {
  if (heading.unit == Unit::Change && number_in(cell) != 0)
    return number_in(cell) < 0 ? theme().faster : theme().slower;
  const bool is_quiet = std::holds_alternative<std::monostate>(cell) ||
                        (heading.is_text() && !is_first_column) || cell == Cell(std::int64_t{0});
  return is_quiet ? theme().quiet : theme().text;
}

}  // namespace

TableData table_data(Grid grid) {
  const auto rows = std::make_shared<const std::vector<std::vector<Cell>>>(std::move(grid.rows));
  return {std::move(grid.headings), rows->size(),
          [rows](std::size_t row, std::size_t column) { return (*rows)[row][column]; }};
}

void TableModel::set_data(TableData data, const Filter& filter) {
  beginResetModel();
  data_ = std::move(data);
  children_.clear();
  shown_.clear();
  for (std::size_t row = 0; row < data_.size; ++row) {
    if (!filter || filter(row)) shown_.push_back(row);
  }
  largest_.assign(data_.headings.size(), 0);
  for (std::size_t column = 0; column < largest_.size(); ++column) {
    if (std::ranges::count(data_.bar_keys, data_.headings[column].key) == 0) continue;
    for (const std::size_t row : shown_)
      largest_[column] = std::max(largest_[column], std::abs(number_in(data_.cell(row, column))));
  }
  sort_column_ = -1;
  order_rows();
  endResetModel();
}

void TableModel::order_rows() {
  std::ranges::sort(shown_);  // Ties keep the order of the data.
  if (sort_column_ >= 0 && sort_column_ < columnCount()) {
    const auto column = static_cast<std::size_t>(sort_column_);
    std::vector<Cell> keys(data_.size);
    for (const std::size_t row : shown_) {
      keys[row] = data_.cell(row, column);
      // A change is large whichever way it goes.
      if (auto* change = std::get_if<std::int64_t>(&keys[row]);
          change != nullptr && data_.headings[column].unit == Unit::Change)
        *change = std::abs(*change);
    }
    std::ranges::stable_sort(shown_, [&](std::size_t a, std::size_t b) {
      return sorts_before(keys[a], keys[b], sort_order_ == Qt::DescendingOrder);
    });
  }
  position_.assign(data_.size, -1);
  for (std::size_t i = 0; i < shown_.size(); ++i) position_[shown_[i]] = static_cast<int>(i);
}

void TableModel::sort(int column, Qt::SortOrder order) {
  emit layoutAboutToBeChanged();
  const QModelIndexList held = persistentIndexList();
  const std::vector<std::size_t> before = shown_;
  sort_column_ = column;
  sort_order_ = order;
  order_rows();
  QModelIndexList moved;
  for (const QModelIndex& old : held) {
    moved.push_back(
        old.internalId() == kTopLevel
            ? index(position_[before[static_cast<std::size_t>(old.row())]], old.column())
            : old);
  }
  changePersistentIndexList(held, moved);
  emit layoutChanged();
}

TableModel::RowRef TableModel::row_at(const QModelIndex& index) const {
  const auto row = static_cast<std::size_t>(index.row());
  return index.internalId() == kTopLevel ? RowRef{shown_[row]}
                                         : RowRef{index.internalId() - 1, row};
}

QModelIndex TableModel::index_of_row(std::size_t row) const {
  return row < position_.size() ? index(position_[row], 0) : QModelIndex();
}

Grid TableModel::shown_grid() const {
  Grid grid{data_.headings};
  for (const std::size_t row : shown_) {
    std::vector<Cell>& cells = grid.rows.emplace_back();
    for (std::size_t column = 0; column < data_.headings.size(); ++column)
      cells.push_back(data_.cell(row, column));
  }
  return grid;
}

const TableData& TableModel::children_of(std::size_t row) const {
  const auto [entry, is_new] = children_.try_emplace(row);
  if (is_new) entry->second = data_.children(row);
  return entry->second;
}

QModelIndex TableModel::index(int row, int column, const QModelIndex& parent) const {
  if (!hasIndex(row, column, parent)) return {};
  return createIndex(row, column, parent.isValid() ? row_at(parent).row + 1 : kTopLevel);
}

QModelIndex TableModel::parent(const QModelIndex& child) const {
  return !child.isValid() || child.internalId() == kTopLevel ? QModelIndex()
                                                             : index_of_row(child.internalId() - 1);
}

bool TableModel::hasChildren(const QModelIndex& parent) const {
  if (!parent.isValid()) return !shown_.empty();
  return parent.column() == 0 && parent.internalId() == kTopLevel && data_.has_children &&
         data_.has_children(row_at(parent).row);
}

int TableModel::rowCount(const QModelIndex& parent) const {
  if (!parent.isValid()) return static_cast<int>(shown_.size());
  return hasChildren(parent) ? static_cast<int>(children_of(row_at(parent).row).size) : 0;
}

int TableModel::columnCount(const QModelIndex& /*parent*/) const {
  return static_cast<int>(data_.headings.size());
}

QVariant TableModel::data(const QModelIndex& index, int role) const {
  if (!index.isValid()) return {};
  const RowRef place = row_at(index);
  const TableData& source = place.child ? children_of(place.row) : data_;
  const std::size_t row = place.child.value_or(place.row);
  const auto column = static_cast<std::size_t>(index.column());
  const Heading& heading = data_.headings[column];
  switch (role) {
    case Qt::DisplayRole:
      return one_line(format_cell(source.cell(row, column), heading.unit));
    case Qt::ToolTipRole:
      if (!heading.is_text()) return {};
      return plain_tooltip(qt(column == 0 && source.full_name
                                  ? source.full_name(row)
                                  : format_cell(source.cell(row, column), heading.unit)));
    case Qt::TextAlignmentRole:
      return alignment_of(heading);
    case Qt::ForegroundRole:
      return QColor(colour_of(source.cell(row, column), heading, column == 0));
    case BarRole:
      return largest_[column] > 0 ? number_in(source.cell(row, column)) / largest_[column]
                                  : QVariant();
    case SwatchRole:
      return source.swatch ? QColor(source.swatch(row)) : QVariant();
    case UnitRole:
      return static_cast<int>(heading.unit);
    default:
      return {};
  }
}

QVariant TableModel::headerData(int section, Qt::Orientation orientation, int role) const {
  if (orientation != Qt::Horizontal || section < 0 || section >= columnCount()) return {};
  const Heading& heading = data_.headings[static_cast<std::size_t>(section)];
  if (role == Qt::TextAlignmentRole) return alignment_of(heading);
  if (role == Qt::InitialSortOrderRole)
    return heading.is_text() ? Qt::AscendingOrder : Qt::DescendingOrder;
  if (role != Qt::DisplayRole) return {};
  return qt(heading.title) + (section != sort_column_              ? ""
                              : sort_order_ == Qt::DescendingOrder ? " ▾"
                                                                   : " ▴");
}

}  // namespace warpsight

#include "views/tables/table_model.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "analysis/names/library_frames.h"
#include "base/progress.h"
#include "base/units.h"
#include "views/common/qt_text.h"
#include "views/common/stack_view.h"
#include "views/common/theme.h"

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

void TableData::show_only(const std::function<bool(std::size_t)>& is_shown) {
  std::vector<std::size_t> rows;
  for (std::size_t row = 0; row < size; ++row) {
    if (is_shown(row)) rows.push_back(row);
  }
  subset = std::make_shared<const std::vector<std::size_t>>(std::move(rows));
}

TableData table_data(Grid grid) {
  const auto rows = std::make_shared<const std::vector<std::vector<Cell>>>(std::move(grid.rows));
  return {std::move(grid.headings), rows->size(),
          [rows](std::size_t row, std::size_t column) { return (*rows)[row][column]; }};
}

RowOrder order_rows(const TableData& data, SortKey key, const std::stop_token& stop) {
  RowOrder order{key, data.subset ? *data.subset : std::vector<std::size_t>(data.size)};
  if (!data.subset) std::iota(order.shown.begin(), order.shown.end(), 0);
  order.largest.resize(data.headings.size());
  for (std::size_t column = 0; column < data.headings.size(); ++column) {
    if (std::ranges::count(data.bar_keys, data.headings[column].key) == 0) continue;
    double& largest = order.largest[column];
    for (const std::size_t row : order.shown)
      largest = std::max(largest, std::abs(number_in(data.cell(row, column))));
  }
  if (key.column >= 0 && key.column < std::ssize(data.headings)) {
    const auto column = static_cast<std::size_t>(key.column);
    std::vector<Cell> keys(data.size);
    for (const std::size_t row : order.shown) {
      throw_if_stopped(stop);
      keys[row] = data.cell(row, column);
      // A change is large whichever way it goes.
      if (auto* change = std::get_if<std::int64_t>(&keys[row]);
          change != nullptr && data.headings[column].unit == Unit::Change)
        *change = std::abs(*change);
    }
    std::ranges::stable_sort(order.shown, [&](std::size_t a, std::size_t b) {
      return sorts_before(keys[a], keys[b], key.order == Qt::DescendingOrder);
    });
  }
  order.position.assign(data.size, -1);
  for (std::size_t i = 0; i < order.shown.size(); ++i)
    order.position[order.shown[i]] = static_cast<int>(i);
  return order;
}

QVariant cell_data(const Cell& cell, const Heading& heading, bool is_first_column, int role) {
  if (const auto* stack = std::get_if<std::string>(&cell);
      stack != nullptr && (heading.key == "group" || heading.key == "stack") &&
      stack->find('\n') != std::string::npos) {
    if (role == Qt::DisplayRole) return one_line(stack_summary(*stack));
    if (role == Qt::ToolTipRole) return stack_tooltip(*stack);
  }
  switch (role) {
    case Qt::DisplayRole:
      return one_line(format_cell(cell, heading.unit));
    case Qt::ToolTipRole:
      if (std::holds_alternative<std::monostate>(cell))
        return QObject::tr("Unknown: the source does not record it, or it does not apply here.");
      if (const auto* time = std::get_if<std::int64_t>(&cell);
          time != nullptr && heading.unit == Unit::Duration)
        return qt(format_count(*time) + " ns");
      return heading.is_text() ? plain_tooltip(qt(format_cell(cell, heading.unit))) : QVariant();
    case Qt::TextAlignmentRole:
      return alignment_of(heading);
    case Qt::ForegroundRole:
      return QColor(colour_of(cell, heading, is_first_column));
    case TableModel::BarColourRole:
      if (heading.unit == Unit::Change) return QColor(colour_of(cell, heading, is_first_column));
      return QColor(heading.key.starts_with("cpu_") ? theme().host : theme().gpu);
    default:
      return {};
  }
}

QVariant heading_data(const Heading& heading, int role) {
  if (role == Qt::TextAlignmentRole) return alignment_of(heading);
  return role == Qt::DisplayRole ? one_line(heading.title) : QVariant();
}

void TableModel::set_data(TableData data, RowOrder order) {
  beginResetModel();
  data_ = std::move(data);
  order_ = std::make_shared<const RowOrder>(std::move(order));
  children_.clear();
  endResetModel();
}

void TableModel::sort(int column, Qt::SortOrder order) {
  set_order(order_rows(data_, {column, order}));
}

void TableModel::set_order(RowOrder order) {
  emit layoutAboutToBeChanged();
  const QModelIndexList held = persistentIndexList();
  const auto before = std::exchange(order_, std::make_shared<const RowOrder>(std::move(order)));
  QModelIndexList moved;
  for (const QModelIndex& old : held) {
    if (old.internalId() != kTopLevel) {
      moved.push_back(parent(old).isValid() ? old : QModelIndex());
    } else {
      const std::size_t row = before->shown[static_cast<std::size_t>(old.row())];
      moved.push_back(index(order_->position[row], old.column()));
    }
  }
  changePersistentIndexList(held, moved);
  emit layoutChanged();
}

TableModel::RowRef TableModel::row_at(const QModelIndex& index) const {
  const auto row = static_cast<std::size_t>(index.row());
  return index.internalId() == kTopLevel ? RowRef{order_->shown[row]}
                                         : RowRef{index.internalId() - 1, row};
}

QModelIndex TableModel::index_of_row(std::size_t row) const {
  return row < order_->position.size() ? index(order_->position[row], 0) : QModelIndex();
}

Grid TableModel::grid_of(const TableData& data, const RowOrder& order) {
  Grid grid{data.headings};
  for (const std::size_t row : order.shown) {
    std::vector<Cell>& cells = grid.rows.emplace_back();
    for (std::size_t column = 0; column < data.headings.size(); ++column)
      cells.push_back(data.cell(row, column));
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
  if (!parent.isValid()) return !order_->shown.empty();
  return parent.column() == 0 && parent.internalId() == kTopLevel && data_.has_children &&
         data_.has_children(row_at(parent).row);
}

int TableModel::rowCount(const QModelIndex& parent) const {
  if (!parent.isValid()) return static_cast<int>(std::min(order_->shown.size(), kMostRows));
  return hasChildren(parent)
             ? static_cast<int>(std::min(children_of(row_at(parent).row).size, kMostRows))
             : 0;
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
  if (role == SwatchRole) return source.swatch ? QColor(source.swatch(row)) : QVariant();
  if (role == TargetRole)
    return source.target ? QString::fromStdString(source.target(row)) : QString();
  if (role == Qt::ToolTipRole && column == 0 && source.full_name)
    return plain_tooltip(qt(source.full_name(row)));
  if (role != BarRole)
    return cell_data(source.cell(row, column), data_.headings[column], column == 0, role);
  const double largest = order_->largest[column];
  return largest > 0 ? number_in(source.cell(row, column)) / largest : QVariant();
}

QVariant TableModel::headerData(int section, Qt::Orientation orientation, int role) const {
  if (orientation != Qt::Horizontal || section < 0 || section >= columnCount()) return {};
  const Heading& heading = data_.headings[static_cast<std::size_t>(section)];
  if (role != Qt::DisplayRole) return heading_data(heading, role);
  QString title = one_line(heading.title);
  if (section == order_->key.column)
    title += order_->key.order == Qt::DescendingOrder ? " ▾" : " ▴";
  if (section > 0 || order_->shown.size() <= kMostRows) return title;
  return tr("%1 (first %2 of %3)")
      .arg(title, qt(format_count(std::int64_t{kMostRows})),
           qt(format_count(std::ssize(order_->shown))));
}

}  // namespace warpsight

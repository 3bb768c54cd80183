#pragma once

#include <QAbstractItemModel>
#include <QColor>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "analysis/tables/columns.h"

namespace warpsight {

// What a table shows, whatever the type of its rows. Only `cell` is required.
struct TableData {
  std::vector<Heading> headings;
  std::size_t size = 0;
  std::function<Cell(std::size_t row, std::size_t column)> cell;
  std::function<QRgb(std::size_t row)> swatch;
  std::function<std::string(std::size_t row)> full_name;
  std::function<bool(std::size_t row)> has_children;
  std::function<TableData(std::size_t row)> children;
  std::vector<std::string> bar_keys;  // The columns with a bar in each cell.
};

// Shows `rows`, which it keeps alive, by the columns that also print them.
template <class Row>
TableData table_data(std::vector<ColumnOf<Row>> columns,
                     std::shared_ptr<const std::vector<Row>> rows) {
  TableData data{.size = rows->size()};
  for (const ColumnOf<Row>& column : columns) data.headings.push_back(column.heading);
  data.cell = [columns = std::move(columns), rows = std::move(rows)](std::size_t row,
                                                                     std::size_t column) {
    return columns[column].value((*rows)[row]);
  };
  return data;
}
TableData table_data(Grid grid);

// A sortable, filterable table whose rows may have one level of children.
class TableModel : public QAbstractItemModel {
 public:
  enum Role { BarRole = Qt::UserRole, SwatchRole, UnitRole };
  // A row by its index in the data, which sorting and filtering do not change.
  struct RowRef {
    std::size_t row = 0;
    std::optional<std::size_t> child;
  };
  using Filter = std::function<bool(std::size_t row)>;

  using QAbstractItemModel::QAbstractItemModel;

  void set_data(TableData data, const Filter& filter = {});
  const std::vector<Heading>& headings() const { return data_.headings; }
  RowRef row_at(const QModelIndex& index) const;
  QModelIndex index_of_row(std::size_t row) const;
  // The top-level rows in the order of display.
  Grid shown_grid() const;

  QModelIndex index(int row, int column, const QModelIndex& parent = {}) const override;
  QModelIndex parent(const QModelIndex& child) const override;
  int rowCount(const QModelIndex& parent = {}) const override;
  int columnCount(const QModelIndex& parent = {}) const override;
  bool hasChildren(const QModelIndex& parent = {}) const override;
  QVariant data(const QModelIndex& index, int role) const override;
  QVariant headerData(int section, Qt::Orientation orientation, int role) const override;
  void sort(int column, Qt::SortOrder order) override;

 private:
  const TableData& children_of(std::size_t row) const;
  void order_rows();

  TableData data_;
  std::vector<std::size_t> shown_;  // The data's rows in the order of display.
  std::vector<int> position_;       // The reverse, with -1 for a hidden row.
  std::vector<double> largest_;     // By column, to scale the bars.
  mutable std::map<std::size_t, TableData> children_;
  int sort_column_ = -1;
  Qt::SortOrder sort_order_ = Qt::DescendingOrder;
};

}  // namespace warpsight

#pragma once

#include <QAbstractItemModel>
#include <QColor>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <stop_token>
#include <vector>

#include "report/tables/columns.h"

namespace warpsight {

// What a table shows, whatever the type of its rows. Only `cell` is required, and it may be called
// on any thread.
struct TableData {
  std::vector<Heading> headings;
  std::size_t size = 0;
  std::function<Cell(std::size_t row, std::size_t column)> cell;
  std::function<QRgb(std::size_t row)> swatch;
  std::function<std::string(std::size_t row)> full_name;
  std::function<std::string(std::size_t row)> target;  // For a what-if. Empty for none.
  std::function<bool(std::size_t row)> has_children;
  std::function<TableData(std::size_t row)> children;
  std::vector<std::string> bar_keys;     // The columns with a bar in each cell.
  std::vector<std::string> narrow_keys;  // The columns of text that take no spare room.
  std::shared_ptr<const std::vector<std::size_t>> subset;  // The rows to show, if not all.

  void show_only(const std::function<bool(std::size_t row)>& is_shown);
};

// Shows `rows`, which it keeps alive, by the columns that also print them.
template <class Row, class Rows = std::vector<Row>>
TableData table_data(std::vector<ColumnOf<Row>> columns, std::shared_ptr<const Rows> rows) {
  TableData data{.size = rows->size()};
  for (const ColumnOf<Row>& column : columns) data.headings.push_back(column.heading);
  data.cell = [columns = std::move(columns), rows = std::move(rows)](std::size_t row,
                                                                     std::size_t column) {
    return columns[column].value((*rows)[row]);
  };
  return data;
}
TableData table_data(Grid grid);

struct SortKey {
  int column = -1;  // With none, rows keep the order of the data.
  Qt::SortOrder order = Qt::DescendingOrder;
};

// A table's rows in the order of display.
struct RowOrder {
  SortKey key;
  std::vector<std::size_t> shown;
  std::vector<int> position;    // The reverse, with -1 for a hidden row.
  std::vector<double> largest;  // By column, to scale the bars.
};

RowOrder order_rows(const TableData& data, SortKey key, const std::stop_token& stop = {});

// What any model tells a view of a cell and of a column.
QVariant cell_data(const Cell& cell, const Heading& heading, bool is_first_column, int role);
QVariant heading_data(const Heading& heading, int role);

// A sortable table whose rows may have one level of children.
class TableModel : public QAbstractItemModel {
 public:
  enum Role { BarRole = Qt::UserRole, SwatchRole, BarColourRole, TargetRole };
  // A row by its index in the data, which sorting and filtering do not change.
  struct RowRef {
    std::size_t row = 0;
    std::optional<std::size_t> child;
  };
  // QTreeView takes time for every row, seen or not, so it gets the first of the order only.
  static constexpr std::size_t kMostRows = 10'000;

  using QAbstractItemModel::QAbstractItemModel;

  void set_data(TableData data, RowOrder order);
  // Of the same data. The selection follows its rows.
  void set_order(RowOrder order);
  const TableData& content() const { return data_; }
  // All the top-level rows, those beyond kMostRows included.
  std::shared_ptr<const RowOrder> order() const { return order_; }
  const std::vector<Heading>& headings() const { return data_.headings; }
  RowRef row_at(const QModelIndex& index) const;
  QModelIndex index_of_row(std::size_t row) const;
  // The top-level rows in the order of display.
  static Grid grid_of(const TableData& data, const RowOrder& order);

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

  TableData data_;
  std::shared_ptr<const RowOrder> order_ = std::make_shared<RowOrder>();
  mutable std::map<std::size_t, TableData> children_;
};

}  // namespace warpsight

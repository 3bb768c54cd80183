#pragma once

#include <QTreeView>

#include "views/tables/table_model.h"

namespace warpsight {

// Numbers right-aligned with bars inside their cells, and the names in the room that is left.
class TableView : public QTreeView {
  Q_OBJECT

 public:
  TableView();

  // Keeps the user's sort if its column is still there, and else sorts by `default_sort_key`.
  void show_data(TableData content, const std::string& default_sort_key,
                 const TableModel::Filter& filter = {});
  const TableModel& table() const { return *model_; }

  // Marks a row without emitting row_chosen().
  void mark_row(std::optional<std::size_t> row);
  void set_empty_text(const QString& text) { empty_text_ = text; }

 signals:
  void row_chosen(const warpsight::TableModel::RowRef& row);

 protected:
  void selectionChanged(const QItemSelection& selected, const QItemSelection& deselected) override;
  void resizeEvent(QResizeEvent* event) override;
  void paintEvent(QPaintEvent* event) override;
  void keyboardSearch(const QString& /*search*/) override {}  // Letters steer the timeline.

 private:
  void sort_by(int column, Qt::SortOrder order);
  void fit_columns();

  TableModel* model_;
  std::string user_sort_key_;
  int sort_column_ = -1;
  Qt::SortOrder sort_order_ = Qt::DescendingOrder;
  std::vector<std::string> bar_keys_;
  QString empty_text_;
  bool is_marking_ = false;
};

}  // namespace warpsight

#pragma once

#include <QTreeView>

#include "views/tables/table_model.h"

namespace warpsight {

class BackgroundTask;

// Numbers right-aligned with bars under them, and the names in the room that is left.
class TableView : public QTreeView {
  Q_OBJECT

 public:
  TableView();

  // Keeps the user's sort if its column is still there, and else sorts by `default_sort_key`.
  // Many rows are sorted in the background, and the old ones stay on show until then.
  void show_data(TableData content, const std::string& default_sort_key);
  // Says that show_data() is to come. Until its rows are on show, none is chosen or sorted.
  void expect_data();
  bool is_replacing() const { return is_replacing_; }
  const TableModel& table() const { return *model_; }

  void forget_sort() { user_sort_key_.clear(); }
  // From now on it is as tall as its rows, up to this many.
  void fit_height_to(int most_rows) { most_rows_ = most_rows; }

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
  void sort_by(int column);
  int content_width(int column) const;
  void fit_columns();

  TableModel* model_;
  BackgroundTask* task_;
  std::string user_sort_key_;
  SortKey sort_;
  std::optional<std::size_t> marked_;
  QString empty_text_;
  int most_rows_ = 0;
  bool is_marking_ = false;
  bool is_replacing_ = false;
};

}  // namespace warpsight

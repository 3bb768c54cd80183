#pragma once

#include <QWidget>
#include <memory>

#include "analysis/compare/comparison.h"

class QButtonGroup;
class QHBoxLayout;

namespace warpsight {

class FilterBox;
class TableView;

// The before/after table. An op opens into the kernels that it launched. Rows are those of the
// comparison, which it keeps alive.
class ChangeTablePanel : public QWidget {
  Q_OBJECT

 public:
  ChangeTablePanel();

  void show_comparison(std::shared_ptr<const Comparison> comparison);
  // Turns to a top-level row, or with null to none, without emitting row_chosen().
  void mark(const RowChange* row);
  void add_control(QWidget* control);

  FilterBox* filter_box() const { return filter_; }
  // In the order of display.
  std::vector<const RowChange*> first_rows(std::size_t most) const;

 signals:
  void row_chosen(const warpsight::RowChange* row);
  void rows_changed();

 private:
  const RowChanges& rows_of(int tab) const;
  void refresh();
  void show_memory();

  std::shared_ptr<const Comparison> comparison_;
  QHBoxLayout* controls_ = nullptr;
  QButtonGroup* tabs_;
  FilterBox* filter_;
  TableView* view_;
};

}  // namespace warpsight

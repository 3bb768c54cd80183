#pragma once

#include <QWidget>
#include <memory>

#include "analysis/compare/comparison.h"

class QButtonGroup;
class QHBoxLayout;

namespace warpsight {

class FilterBox;
class TableView;

// The before/after table. An op opens into the kernels that it launched.
class ChangeTablePanel : public QWidget {
  Q_OBJECT

 public:
  ChangeTablePanel();

  // Also chooses the largest change.
  void show_comparison(std::shared_ptr<const Comparison> comparison);
  // Marks the row of an event, without emitting row_chosen().
  void mark(std::string_view name, Kind kind);
  void add_control(QWidget* control);

  FilterBox* filter_box() const { return filter_; }
  // The first rows in the order of display.
  std::vector<RowChange> first_rows(std::size_t most) const;

 signals:
  void row_chosen(const warpsight::RowChange& row);
  void rows_changed();

 private:
  bool is_shown(const RowChange& row) const;
  void refresh();

  std::shared_ptr<const Comparison> comparison_;
  std::shared_ptr<const std::vector<RowChange>>
      rows_;  // The same rows, by the time that the tab shows.
  QHBoxLayout* controls_ = nullptr;
  QButtonGroup* tabs_;
  FilterBox* filter_;
  TableView* view_;
};

}  // namespace warpsight

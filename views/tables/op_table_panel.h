#pragma once

#include <QWidget>
#include <memory>
#include <optional>

#include "analysis/analysed_run.h"
#include "analysis/tables/columns.h"

class QButtonGroup;
class QComboBox;
class QPushButton;

namespace warpsight {

class BackgroundTask;
class FilterBox;
class TableView;

// The op table of one run, with a tab for each family of kinds, a grouping and a filter.
class OpTablePanel : public QWidget {
  Q_OBJECT

 public:
  enum Tab { Ops, Kernels, Copies, Calls, Python, All, Measurements, Metrics };

  OpTablePanel();

  // Null shows nothing.
  void show_run(AnalysedRunPtr run);
  // Limits the table to the events that start in `range`.
  void set_range(std::optional<Interval> range);
  void show_tab(Tab tab);
  // Marks the row of an event, going to its tab if need be.
  void mark(std::string_view name, Kind kind);
  void clear_mark();

  FilterBox* filter_box() const { return filter_; }
  // The rows and columns as they stand, for copying.
  Grid shown_grid() const;

 signals:
  void row_chosen(const warpsight::OpRow& row);
  void range_dismissed();

 private:
  void recompute();
  void refresh();
  Tab tab() const;

  AnalysedRunPtr run_;
  std::shared_ptr<const OpTable> table_;
  std::optional<Interval> range_;
  QButtonGroup* tabs_;
  QComboBox* group_by_;
  QPushButton* range_chip_;
  FilterBox* filter_;
  TableView* view_;
  BackgroundTask* task_;
};

}  // namespace warpsight

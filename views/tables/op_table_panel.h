#pragma once

#include <QWidget>
#include <memory>
#include <optional>

#include "views/tables/table_menu.h"
#include "views/tables/table_tabs.h"

class QBoxLayout;
class QButtonGroup;
class QComboBox;
class QPushButton;

namespace warpsight {

class BackgroundTask;
class CallTreePanel;
class FilterBox;
class TableView;

// The tables of one run: a tab for each family of kinds and one for the call tree, with a grouping,
// a step or range, and a filter.
class OpTablePanel : public QWidget, public TableTabs {
  Q_OBJECT

 public:
  OpTablePanel();

  // Null shows nothing.
  void show_run(AnalysedRunPtr run);
  // The steps to choose from, in place of the run's own.
  void offer_steps(const Steps& steps);
  // Limits the table to the events that start in `range`, in place of any step. On the GPU, or
  // where only it works, it takes that work and the ops that launched it.
  void set_range(std::optional<Interval> range, bool is_on_gpu = false);
  void show_whole_run();
  void show_tab(Tab tab);
  // Marks the row of an event, going to its tab if need be.
  void mark(std::string_view name, Kind kind, EventId event = kNoEvent);
  void clear_mark();
  // Acts as a click on the row of this name would, in the whole run.
  void choose(const OpRow& row);

  // The range or step that the tables are limited to, and its name: "Step 4".
  std::optional<TimeWindow> time_window() const;
  QString time_window_title() const;
  // A flame graph is of little use in a strip.
  bool wants_height() const;
  FilterBox* filter_box() const { return filter_; }
  // The rows and columns as they stand, for copying.
  TableSnapshot snapshot() const;

 signals:
  // The events that a chosen row or node stands for, in time order.
  void events_chosen(const std::vector<warpsight::EventId>& events);
  // A chosen row that stands for no events.
  void row_chosen(const warpsight::OpRow& row);
  void kernel_activated(const std::string& name);
  void step_chosen(warpsight::Interval span);
  void time_window_changed();
  void range_dismissed();
  void height_wish_changed();

 protected:
  void showEvent(QShowEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;

 private:
  QWidget* make_bar();
  void fit_bar();
  void fill_column_menu(QMenu* menu);
  std::vector<std::string> chosen_columns() const;
  void change_window();
  void refresh();
  void show_rows();
  void find_events(std::shared_ptr<const OpRow> row, std::optional<std::size_t> work,
                   const TableSpec& spec);
  void apply_mark();
  Tab tab() const;

  AnalysedRunPtr run_;
  Steps steps_;
  std::optional<TimeWindow> range_;
  // The last table that was worked out, and what for.
  std::shared_ptr<const OpTable> table_;
  TableSpec spec_;
  struct Marked {
    std::string name;
    Kind kind;
    EventId event;
  };
  std::optional<Marked> mark_;
  QButtonGroup* tabs_;
  QComboBox* group_by_;
  QComboBox* step_;
  QPushButton* range_chip_;
  FilterBox* filter_;
  TableView* view_;
  CallTreePanel* tree_;
  TableMenu* menu_;
  QBoxLayout* bar_ = nullptr;
  BackgroundTask* task_;
  BackgroundTask* events_task_;
};

}  // namespace warpsight

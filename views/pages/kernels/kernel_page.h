#pragma once

#include <QWidget>
#include <memory>
#include <optional>

#include "analysis/kernels/launch_index.h"
#include "analysis/run/analysed_run.h"
#include "views/tables/table_menu.h"

class QPushButton;

namespace warpsight {

class BackgroundTask;
class FilterBox;
class KernelMetrics;
class KernelView;
class TableView;

// A run's kernels, and the drill-down of one. It works only while it is on show.
class KernelPage : public QWidget {
  Q_OBJECT

 public:
  KernelPage();

  // Null lets go of the last.
  void show_run(AnalysedRunPtr run, std::shared_ptr<const KernelMetrics> metrics);
  void set_time_window(const std::optional<TimeWindow>& window, const QString& title);
  void choose_kernel(const std::string& name);

  FilterBox* filter_box() const { return filter_; }
  TableSnapshot snapshot() const;
  KernelView* drill_down() const { return view_; }

 signals:
  void time_window_dismissed();

 protected:
  void showEvent(QShowEvent* event) override;

 private:
  void refresh();
  void show_kernel(std::size_t row);

  AnalysedRunPtr run_;
  std::shared_ptr<const KernelMetrics> metrics_;
  std::optional<TimeWindow> window_;
  std::string chosen_;
  bool is_stale_ = false;
  // Worked out from those above, and null until then.
  std::shared_ptr<const OpTable> table_;
  QPushButton* window_chip_;
  FilterBox* filter_;
  TableView* list_;
  KernelView* view_;
  BackgroundTask* list_task_;
  BackgroundTask* kernel_task_;
};

}  // namespace warpsight

#pragma once

#include <QObject>

#include "app/gui/session.h"
#include "views/tables/table_menu.h"

namespace warpsight {

class BackgroundTask;
class KernelPage;
class RunPage;
class SqlController;
struct SqlLead;

// Makes the Kernels and SQL pages, and takes the user between them and the timeline.
class DrillPages : public QObject {
  Q_OBJECT

 public:
  explicit DrillPages(RunPage* run_page);

  QWidget* kernel_page() const;
  QWidget* sql_page() const;
  // `current` is the run on show, unless there are none.
  void show(const Session& session, std::size_t current);
  void focus_kernel_filter() const;
  // The main table of one of these pages, or else of the run page.
  TableSnapshot snapshot(const QWidget* page) const;

 signals:
  void run_chosen(const warpsight::AnalysedRunPtr& run);
  void page_wanted(QWidget* page);
  void failed(const QString& message);

 private:
  void ask_for_metrics();
  void show_kernels();
  void go_to_event(EventId event);
  void follow(const SqlLead& lead);

  RunPage* run_page_;
  KernelPage* kernels_;
  SqlController* sql_;
  BackgroundTask* task_;
  std::vector<OpenRun> runs_;
  std::size_t current_ = 0;
  std::vector<RunPtr> added_metrics_;
};

}  // namespace warpsight

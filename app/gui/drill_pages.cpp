#include "app/gui/drill_pages.h"

#include <QFileDialog>
#include <algorithm>

#include "app/gui/sql_controller.h"
#include "views/common/background_task.h"
#include "views/common/qt_text.h"
#include "views/pages/kernels/kernel_page.h"
#include "views/pages/run/run_page.h"
#include "views/pages/sql/sql_page.h"
#include "views/tables/filter_box.h"
#include "views/tables/op_table_panel.h"

namespace warpsight {

DrillPages::DrillPages(RunPage* run_page)
    : QObject(run_page),
      run_page_(run_page),
      kernels_(new KernelPage),
      sql_(new SqlController(this)),
      task_(new BackgroundTask(this)) {
  OpTablePanel* table = run_page->table();
  connect(table, &OpTablePanel::time_window_changed, this, [this, table] {
    kernels_->set_time_window(table->time_window(), table->time_window_title());
  });
  connect(kernels_, &KernelPage::time_window_dismissed, table, &OpTablePanel::show_whole_run);
  connect(run_page, &RunPage::kernel_wanted, this, [this](const std::string& name) {
    kernels_->choose_kernel(name);
    emit page_wanted(kernels_);
  });
  connect(kernels_, &KernelPage::launch_chosen, this, &DrillPages::go_to_event);
  connect(kernels_, &KernelPage::metrics_wanted, this, &DrillPages::ask_for_metrics);
  connect(sql_, &SqlController::lead_chosen, this, &DrillPages::follow);
  connect(task_, &BackgroundTask::failed, this, &DrillPages::failed);
}

QWidget* DrillPages::kernel_page() const {
  return kernels_;
}

QWidget* DrillPages::sql_page() const {
  return sql_->page();
}

void DrillPages::show(const Session& session, std::size_t current) {
  runs_ = session.runs();
  current_ = current;
  if (runs_.empty()) added_metrics_.clear();
  sql_->use_runs(session.stored_runs(), current);
  show_kernels();
}

void DrillPages::show_kernels() {
  if (runs_.empty()) return kernels_->show_run(nullptr, {});
  std::vector<RunPtr> measured = added_metrics_;
  for (const OpenRun& run : runs_) {
    if (!run.analysed->run->metrics.empty()) measured.push_back(run.analysed->run);
  }
  kernels_->show_run(runs_[current_].analysed, std::move(measured));
}

void DrillPages::focus_kernel_filter() const {
  kernels_->filter_box()->setFocus();
}

TableSnapshot DrillPages::snapshot(const QWidget* page) const {
  if (page == kernels_) return kernels_->snapshot();
  return page == sql_page() ? sql_->page()->snapshot() : run_page_->table()->snapshot();
}

void DrillPages::ask_for_metrics() {
  const QString path =
      QFileDialog::getOpenFileName(kernels_, tr("Add the output of Nsight Compute or nvprof"));
  if (path.isEmpty()) return;
  task_->start([this, file = QFile::encodeName(path).toStdString()](Progress& progress) {
    std::vector<RunPtr> runs = open_inputs({file}, progress).runs;
    std::erase_if(runs, [](const RunPtr& run) { return run->metrics.empty(); });
    if (runs.empty()) throw Error(file + ": it holds no metrics of Nsight Compute or nvprof");
    return [this, runs] {
      // A file that is added again takes the place of its earlier self.
      std::erase_if(added_metrics_,
                    [&](const RunPtr& old) { return old->source == runs[0]->source; });
      added_metrics_.insert(added_metrics_.end(), runs.begin(), runs.end());
      show_kernels();
    };
  });
}

void DrillPages::go_to_event(EventId event) {
  emit page_wanted(run_page_);
  run_page_->reveal(event);
}

void DrillPages::follow(const SqlLead& lead) {
  const AnalysedRunPtr run = runs_[lead.run].analysed;
  const auto row = std::ranges::find(run->table.rows, row_name(lead.name), &OpRow::name);
  if (lead.event == kNoEvent && !lead.time && row == run->table.rows.end())
    return sql_->page()->show_note(tr("No event is called %1.").arg(one_line(lead.name)));
  emit run_chosen(run);
  if (lead.event != kNoEvent) return go_to_event(lead.event);
  emit page_wanted(run_page_);
  lead.time ? run_page_->go_to_time(*lead.time) : run_page_->go_to_row(*row);
}

}  // namespace warpsight

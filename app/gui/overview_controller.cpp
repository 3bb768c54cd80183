#include "app/gui/overview_controller.h"

#include <algorithm>

#include "report/pages/analyze_report.h"
#include "views/common/background_task.h"
#include "views/pages/run/run_page.h"

namespace warpsight {

OverviewController::OverviewController(OverviewPage* page, RunPage* run_page)
    : QObject(page), page_(page), run_page_(run_page), task_(new BackgroundTask(this)) {
  connect(task_, &BackgroundTask::failed, this, &OverviewController::failed);
  connect(page, &OverviewPage::run_chosen, this,
          [this](std::size_t run) { emit run_chosen(runs_[run].analysed); });
  connect(page, &OverviewPage::step_range_chosen, this, [this](const std::string& name) {
    step_range_ = name;
    compute();
  });
  connect(page, &OverviewPage::event_chosen, this,
          [this](std::size_t run, EventId event, Interval around) {
            open_timeline(run);
            run_page_->go_to_event(event, around);
          });
  connect(page, &OverviewPage::gap_chosen, this, [this](std::size_t run, const Gap& gap) {
    open_timeline(run);
    run_page_->go_to_gap(gap);
  });
  connect(page, &OverviewPage::step_chosen, this, [this](std::size_t run, Interval span) {
    open_timeline(run);
    run_page_->go_to_time(span);
  });
  connect(page, &OverviewPage::row_chosen, this, [this](const OpRow& row) {
    open_timeline(current_);
    run_page_->go_to_row(row);
  });
}

void OverviewController::open_timeline(std::size_t run) {
  emit run_chosen(runs_[run].analysed);
  emit timeline_wanted();
}

void OverviewController::show(std::vector<OpenRun> runs, const AnalysedRunPtr& current) {
  current_ =
      static_cast<std::size_t>(std::ranges::find(runs, current, &OpenRun::analysed) - runs.begin());
  if (std::ranges::equal(runs, runs_, {}, &OpenRun::analysed, &OpenRun::analysed)) return present();
  runs_ = std::move(runs);
  step_range_.clear();
  profile_.reset();
  run_page_->use_overview(nullptr, {});
  page_->show_message(tr("Working out where the time goes…"));
  runs_.empty() ? task_->cancel() : compute();
}

void OverviewController::compute() {
  std::vector<AnalysedRunPtr> analysed;
  analysed.reserve(runs_.size());
  for (const OpenRun& run : runs_) analysed.push_back(run.analysed);
  task_->start(
      [this, analysed, range = step_range_](Progress& progress) -> BackgroundTask::Delivery {
        auto profile = std::make_shared<const ProfileOverview>(
            profile_overview(analysed, range, progress.stop_token()));
        return [this, profile] {
          profile_ = profile;
          present();
        };
      });
}

void OverviewController::present() {
  if (!profile_) return;
  page_->show_overview(profile_, current_, step_range_);
  run_page_->use_overview(profile_, runs_);
}

std::string OverviewController::markdown() const {
  return profile_ ? analyze_report(*profile_, 0, {OutputFormat::Markdown}) : "";
}

}  // namespace warpsight

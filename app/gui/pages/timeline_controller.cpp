#include "app/gui/pages/page_controller.h"
#include "views/common/background_task.h"
#include "views/pages/run/run_page.h"
#include "views/tables/filter_box.h"
#include "views/tables/op_table_panel.h"

namespace warpsight {
namespace {

// Gives the page a run's picture and its table, each as soon as it is ready. The overview follows:
// it explains gaps, and puts the ranks of a job on one timeline.
class TimelineController : public PageController {
 public:
  explicit TimelineController(const PageContext& context)
      : PageController(context), page_(new RunPage(context.renderer)) {
    Workspace* shared = &context.workspace;
    OpTablePanel* ops = page_->table();
    const auto share_time_window = [shared, ops] {
      emit shared->time_window_changed(shared->current(), ops->time_window(),
                                       ops->time_window_title());
    };
    connect(ops, &OpTablePanel::time_window_changed, this, share_time_window);
    connect(page_, &RunPage::rank_chosen, this, [=](const AnalysedRunPtr& rank) {
      shared->choose(rank->run);
      share_time_window();
    });
    connect(page_, &RunPage::kernel_wanted, shared, &Workspace::kernel_wanted);
    connect(shared, &Workspace::time_window_dismissed, ops, &OpTablePanel::show_whole_run);
    connect(shared, &Workspace::place_wanted, this, [this](const auto& go) {
      go_ = go;
      present();
    });
  }

  QWidget* widget() const override { return page_; }

  void show() override {
    const RunPtr run = workspace().current();
    const std::vector<RunPtr> runs = session().opened_with(run);
    if (runs != runs_) let_go();
    runs_ = runs;
    if (std::exchange(run_, run) != run) {
      go_ = nullptr;
      fetch(scene_task_, [this, run](Session::Stop stop) { workspace().scene(run, stop); });
      fetch(table_task_, [this, run](Session::Stop stop) { session().analysed(run, stop); });
    }
    present();
  }

  void let_go() override {
    for (BackgroundTask* task : {scene_task_, table_task_, overview_task_}) task->cancel();
    run_.reset();
    runs_.clear();
    step_range_.reset();
    go_ = nullptr;
    page_->use_overview(nullptr, {});
    page_->show_run({});
  }

  QString title() const override {
    return workspace().current() && !workspace().current()->timeline ? tr("Summary") : QString();
  }
  std::optional<TableSnapshot> table() const override { return page_->table()->snapshot(); }
  TimelineView* timeline() const override { return page_->timeline(); }
  QWidget* filter_box() const override { return page_->table()->filter_box(); }
  void clear_selection() override { page_->clear_selection(); }

 private:
  void fetch(BackgroundTask* task, const std::function<void(Session::Stop)>& compute) {
    task->start([this, compute](Progress& progress) {
      compute(progress.stop_token());
      return [this] { present(); };
    });
  }

  void present() {
    const OpenRun ready{session().ready<AnalysedRun>(run_), session().ready<Scene>(run_)};
    page_->show_run(ready);
    if (!ready.analysed || (run_->timeline && !ready.scene)) return;
    if (step_range_ != workspace().step_range()) fetch_overview();
    if (go_ && !overview_task_->is_running()) std::exchange(go_, nullptr)(*page_);
  }

  void fetch_overview() {
    step_range_ = workspace().step_range();
    overview_task_->start([this, runs = runs_, range = *step_range_](Progress& progress) {
      const std::stop_token stop = progress.stop_token();
      const auto profile = session().overview(runs, range, stop);
      std::vector<OpenRun> drawn;
      drawn.reserve(runs.size());
      for (const RunPtr& run : runs)
        drawn.push_back({session().analysed(run, stop), workspace().scene(run, stop)});
      return [this, profile, drawn] {
        page_->show_run({session().ready<AnalysedRun>(run_), session().ready<Scene>(run_)});
        page_->use_overview(profile, drawn);
        present();
      };
    });
  }

  RunPage* page_;
  BackgroundTask* scene_task_ = new_task();
  BackgroundTask* table_task_ = new_task();
  BackgroundTask* overview_task_ = new_task();
  RunPtr run_;
  std::vector<RunPtr> runs_;               // Those that were opened with run_.
  std::optional<std::string> step_range_;  // Of the overview, once it has been asked for.
  std::function<void(RunPage&)> go_;       // Where to go when all is there.
};

}  // namespace

PageController* make_timeline_page(const PageContext& context) {
  return new TimelineController(context);
}

}  // namespace warpsight

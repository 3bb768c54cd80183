#include <QFileDialog>

#include "app/engine/open.h"
#include "app/gui/pages/page_controller.h"
#include "views/common/add_action.h"
#include "views/common/background_task.h"
#include "views/common/file_dialogs.h"
#include "views/pages/kernels/kernel_page.h"
#include "views/pages/kernels/kernel_view.h"
#include "views/pages/run/run_page.h"
#include "views/tables/filter_box.h"

namespace warpsight {
namespace {

// Shows the kernels of the current run, within the time that is selected on its timeline.
class KernelsController : public PageController {
 public:
  explicit KernelsController(const PageContext& context) : PageController(context) {
    Workspace* shared = &context.workspace;
    connect(shared, &Workspace::kernel_wanted, this, [this, shared](const std::string& name) {
      page_->choose_kernel(name);
      emit shared->page_wanted("kernels");
    });
    connect(shared, &Workspace::time_window_changed, this,
            [this](const RunPtr& run, const auto& window, const QString& words) {
              selected_ = {run, window, words};
              show_selected_time();
            });
    connect(shared, &Workspace::runs_changed, this, [this] {
      if (session().runs().empty()) added_metrics_.clear();
    });
    connect(page_, &KernelPage::time_window_dismissed, shared, &Workspace::time_window_dismissed);
    connect(page_->drill_down(), &KernelView::launch_chosen, this, [shared](EventId launch) {
      shared->show_in_timeline(shared->current(), [launch](RunPage& page) { page.reveal(launch); });
    });
    connect(page_->drill_down(), &KernelView::metrics_wanted, this, [this] { ask_for_metrics(); });
  }

  QWidget* widget() const override { return page_; }

  void show() override {
    show_selected_time();
    const RunPtr run = workspace().current();
    std::vector<RunPtr> measured = added_metrics_;
    for (const RunPtr& each : measured_runs(session().runs())) measured.push_back(each);
    if (run == run_ && measured == measured_) return;
    if (run != run_) page_->show_run(nullptr, nullptr);
    task_->start([this, run = run_ = run, runs = measured_ = measured](Progress& progress) {
      const std::stop_token stop = progress.stop_token();
      return
          [this, analysed = session().analysed(run, stop),
           metrics = session().kernel_metrics(runs, stop)] { page_->show_run(analysed, metrics); };
    });
  }

  void let_go() override {
    task_->cancel();
    run_.reset();
    measured_.clear();
    page_->show_run(nullptr, nullptr);
  }

  void add_actions(QMenu* menu) override {
    add_action(
        menu, tr("Add metrics of Nsight Compute or nvprof…"), "",
        [this] {
          emit workspace().page_wanted("kernels");
          ask_for_metrics();
        },
        [this] { return workspace().current() != nullptr; });
  }

  std::optional<TableSnapshot> table() const override { return page_->snapshot(); }
  DocumentSource document() const override {
    const DocumentSource kernel = page_->drill_down()->document_source();
    return kernel ? kernel : PageController::document();
  }
  QWidget* filter_box() const override { return page_->filter_box(); }
  void clear_selection() override { emit workspace().time_window_dismissed(); }

 private:
  struct Selected {
    std::weak_ptr<const Run> run;
    std::optional<TimeWindow> window;
    QString title;
  };

  void show_selected_time() {
    const bool is_of_this_run = selected_.run.lock() == workspace().current();
    page_->set_time_window(is_of_this_run ? selected_.window : std::nullopt, selected_.title);
  }

  void ask_for_metrics() {
    const QString path =
        QFileDialog::getOpenFileName(page_, tr("Add the output of Nsight Compute or nvprof"));
    if (path.isEmpty()) return;
    file_task_->start([this, file = native_path(path)](Progress& progress) {
      return [this, runs = open_metrics(file, progress)] {
        // A file that is added again takes the place of its earlier self.
        std::erase_if(added_metrics_,
                      [&](const RunPtr& old) { return old->source == runs[0]->source; });
        added_metrics_.insert(added_metrics_.end(), runs.begin(), runs.end());
        if (workspace().current()) show();
      };
    });
  }

  KernelPage* page_ = new KernelPage;
  BackgroundTask* task_ = new_task();
  BackgroundTask* file_task_ = new_task();
  RunPtr run_;
  std::vector<RunPtr> measured_;
  std::vector<RunPtr> added_metrics_;
  Selected selected_;
};

}  // namespace

PageController* make_kernels_page(const PageContext& context) {
  return new KernelsController(context);
}

}  // namespace warpsight

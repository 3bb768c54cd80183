#include <algorithm>

#include "analysis/roofline/step_flops.h"
#include "app/gui/pages/page_controller.h"
#include "app/gui/workspace/documents.h"
#include "views/common/background_task.h"
#include "views/common/qt_text.h"
#include "views/pages/overview/overview_page.h"
#include "views/pages/run/run_page.h"

namespace warpsight {
namespace {

// Shows the overview of the runs that were opened together, and leads from its claims to the
// timeline.
class OverviewController : public PageController {
 public:
  explicit OverviewController(const PageContext& context) : PageController(context) {
    Workspace* shared = &context.workspace;
    connect(page_, &OverviewPage::step_range_chosen, shared, &Workspace::choose_step_range);
    connect(page_, &OverviewPage::run_chosen, this,
            [=, this](std::size_t run) { shared->choose(runs_[run]); });
    connect(page_, &OverviewPage::trace_wanted, this, [=, this](std::size_t run) {
      shared->choose(runs_[run]);
      show_in_timeline(runs_[run], [](RunPage&) {});
    });
    connect(page_, &OverviewPage::event_chosen, this,
            [this](std::size_t run, EventId event, Interval around) {
              show_in_timeline(runs_[run], [=](RunPage& page) { page.go_to_event(event, around); });
            });
    connect(page_, &OverviewPage::gap_chosen, this, [this](std::size_t run, const Gap& gap) {
      show_in_timeline(runs_[run], [gap](RunPage& page) { page.go_to_gap(gap); });
    });
    connect(page_, &OverviewPage::step_chosen, this, [this](std::size_t run, Interval span) {
      show_in_timeline(runs_[run], [span](RunPage& page) { page.go_to_time(span); });
    });
    connect(page_, &OverviewPage::change_chosen, this, [shared](const Suggestion& change) {
      shared->ask_what_if({shared->current(), change.question, one_line(change.subject)});
    });
    connect(page_, &OverviewPage::row_chosen, this, [=, this](const OpRow& row) {
      show_in_timeline(shared->current(), [row](RunPage& page) { page.go_to_row(row); });
    });
  }

  QWidget* widget() const override { return page_; }

  void show() override {
    const std::vector<RunPtr> runs = session().opened_with(workspace().current());
    if (runs == runs_ && workspace().step_range() == step_range_) return present();
    if (runs != runs_) let_go();
    runs_ = runs;
    step_range_ = workspace().step_range();
    task_->start([this, runs, range = step_range_](Progress& progress) {
      return [this, profile = session().overview(runs, range, progress.stop_token())] {
        profile_ = profile;
        present();
      };
    });
  }

  void let_go() override {
    task_->cancel();
    flops_task_->cancel();
    runs_.clear();
    profile_.reset();
    page_->show_message(tr("Working out where the time goes…"));
  }

  DocumentSource document() const override { return page_->document_source(); }

 private:
  void show_in_timeline(const RunPtr& run, const std::function<void(RunPage&)>& go) {
    const auto show = [this, go](const RunPtr& trace) { workspace().show_in_timeline(trace, go); };
    run->digest ? documents().open_trace_of(run, show) : show(run);
  }

  void present() {
    const auto current = std::ranges::find(runs_, workspace().current());
    flops_task_->cancel();
    if (!profile_ || current == runs_.end()) return;
    const auto run = static_cast<std::size_t>(current - runs_.begin());
    page_->show_overview(profile_, run, step_range_);
    // It parses the shapes of ops, which the first picture must not wait for.
    flops_task_->start([this, profile = profile_, run](Progress& progress) {
      const Overview& overview = profile->runs[run];
      return [this, flops = step_flops(overview.run(), overview.steps, {}, progress.stop_token())] {
        if (flops) page_->show_step_flops(flops->sentence());
      };
    });
  }

  OverviewPage* page_ = new OverviewPage;
  BackgroundTask* task_ = new_task();
  BackgroundTask* flops_task_ = new_task();
  std::vector<RunPtr> runs_;
  std::string step_range_;
  ProfileOverviewPtr profile_;
};

}  // namespace

PageController* make_overview_page(const PageContext& context) {
  return new OverviewController(context);
}

}  // namespace warpsight

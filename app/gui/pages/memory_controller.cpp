#include "app/gui/pages/page_controller.h"
#include "views/common/background_task.h"
#include "views/pages/memory/memory_page.h"
#include "views/pages/run/run_page.h"
#include "views/tables/filter_box.h"

namespace warpsight {
namespace {

class MemoryController : public PageController {
 public:
  explicit MemoryController(const PageContext& context) : PageController(context) {
    Workspace* shared = &context.workspace;
    connect(page_, &MemoryPage::event_chosen, this, [shared](EventId op) {
      shared->show_in_timeline(shared->current(), [op](RunPage& page) { page.reveal(op); });
    });
  }

  QWidget* widget() const override { return page_; }

  void show() override {
    const RunPtr run = workspace().current();
    const std::string range = workspace().step_range();
    if (run == shown_ && range == step_range_) return;
    let_go();
    shown_ = run;
    step_range_ = range;
    task_->start([this, run, range](Progress& progress) {
      const std::stop_token stop = progress.stop_token();
      const auto make = [&] {
        return std::make_shared<const MemoryProfile>(
            memory_profile(run, steps_of(*session().analysed(run, stop), range), stop));
      };
      return [this, profile = range.empty() ? session().once<MemoryProfile>(run, stop, make)
                                            : make()] { page_->show_profile(profile); };
    });
  }

  void let_go() override {
    task_->cancel();
    shown_.reset();
    page_->show_message(tr("Following the allocations…"));
  }

  std::optional<TableSnapshot> table() const override { return page_->snapshot(); }
  DocumentSource document() const override { return page_->document_source(); }
  QWidget* filter_box() const override { return page_->filter_box(); }
  void clear_selection() override { page_->go_to_peak(); }

 private:
  MemoryPage* page_ = new MemoryPage;
  BackgroundTask* task_ = new_task();
  RunPtr shown_;
  std::string step_range_;
};

}  // namespace

PageController* make_memory_page(const PageContext& context) {
  return new MemoryController(context);
}

}  // namespace warpsight

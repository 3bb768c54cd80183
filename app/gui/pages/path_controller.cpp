#include "analysis/findings/profile_overview.h"
#include "app/gui/pages/page_controller.h"
#include "report/pages/path_report.h"
#include "views/common/background_task.h"
#include "views/common/large_work.h"
#include "views/common/qt_text.h"
#include "views/pages/path/path_page.h"
#include "views/tables/filter_box.h"
#include "views/timeline/timeline_view.h"

namespace warpsight {
namespace {

// Shows the critical path of the current run, or of the job that it is a rank of.
class PathController : public PageController {
 public:
  explicit PathController(const PageContext& context)
      : PageController(context), page_(new PathPage(context.renderer)) {}

  QWidget* widget() const override { return page_; }

  void show() override {
    const RunPtr run = workspace().current();
    const std::string range = workspace().step_range();
    if (run == run_ && range == step_range_) return;
    let_go();
    run_ = run;
    step_range_ = range;
    task_->start([this, run, range, runs = session().opened_with(run)](
                     Progress& progress) -> BackgroundTask::Delivery {
      const std::stop_token stop = progress.stop_token();
      try {
        const std::shared_ptr<const DependencyGraph> graph =
            session().graph(runs, run, range, stop);
        std::vector<ScenePtr> scenes;
        scenes.reserve(graph->runs.size());
        for (const GraphRun& each : graph->runs)
          scenes.push_back(workspace().scene(each.analysed->run, stop));
        return [this, drawn = share_large(DrawnPath(critical_path(graph, true, stop), scenes))] {
          page_->show_path(drawn);
        };
      } catch (const Error& error) {
        return [this, reason = one_line(error.what())] { page_->show_message(reason); };
      }
    });
  }

  void let_go() override {
    task_->cancel();
    run_.reset();
    page_->show_message(tr("Working out the critical path…"));
  }

  std::optional<TableSnapshot> table() const override { return page_->snapshot(); }
  DocumentSource document() const override {
    if (!page_->shown()) return {};
    return [drawn = page_->shown()](const ReportOptions& as) {
      return path_document(drawn->path, as);
    };
  }
  TimelineView* timeline() const override { return page_->timeline(); }
  QWidget* filter_box() const override { return page_->filter_box(); }
  void clear_selection() override {
    page_->timeline()->selection().clear_range();
    page_->timeline()->selection().select(std::nullopt);
  }

 private:
  PathPage* page_;
  BackgroundTask* task_ = new_task();
  RunPtr run_;
  std::string step_range_;
};

}  // namespace

PageController* make_path_page(const PageContext& context) {
  return new PathController(context);
}

}  // namespace warpsight

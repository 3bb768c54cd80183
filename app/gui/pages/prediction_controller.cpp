#include "app/gui/pages/prediction_controller.h"

#include <QStackedWidget>
#include <algorithm>

#include "report/pages/path_report.h"
#include "views/common/background_task.h"
#include "views/common/qt_text.h"
#include "views/pages/compare/prediction_page.h"

namespace warpsight {
namespace {

// The predicted run lives only here and on the page. So nothing can save, export or compare it as
// a run, and the page's own report says that it is a prediction.
class PredictionController : public PageController {
 public:
  PredictionController(const PageContext& context, PageController* measured)
      : PageController(context), measured_(measured), page_(new PredictionPage(context.renderer)) {
    measured->setParent(this);
    stack_->addWidget(measured->widget());
    stack_->addWidget(page_);
    connect(measured, &PageController::runs_on_show_changed, this,
            &PageController::runs_on_show_changed);
    connect(page_, &PredictionPage::changed, this, &PredictionController::predict_again);
    connect(page_, &PredictionPage::dismissed, &workspace(), &Workspace::dismiss_what_if);
  }

  QWidget* widget() const override { return stack_; }

  void show() override {
    const std::shared_ptr<const WhatIf> question = workspace().what_if();
    QWidget* shown = question ? page_ : measured_->widget();
    stack_->setCurrentWidget(shown);
    stack_->setFocusProxy(shown);
    if (question != question_) let_go();
    if (!question) return measured_->show();
    if (std::exchange(question_, question) == question) return;
    page_->ask(question->changes, question->title);
    predict_again();
  }

  void let_go() override {
    task_->cancel();
    question_.reset();
    measured_step_.reset();
    prediction_.reset();
    page_->show_message(tr("Predicting…"));
  }

  void add_actions(QMenu* menu) override { measured_->add_actions(menu); }
  std::vector<RunPtr> runs_on_show() const override {
    return question_ ? std::vector{question_->run} : measured_->runs_on_show();
  }
  bool warns_of(DiagnosticCode code) const override {
    return !question_ && measured_->warns_of(code);
  }
  DocumentSource document() const override {
    if (!question_) return measured_->document();
    if (!prediction_) return {};
    return
        [shown = prediction_](const ReportOptions& as) { return prediction_document(*shown, as); };
  }
  TimelineView* timeline() const override {
    return question_ ? page_->timeline() : measured_->timeline();
  }
  QWidget* filter_box() const override { return question_ ? nullptr : measured_->filter_box(); }
  void clear_selection() override {
    question_ ? workspace().dismiss_what_if() : measured_->clear_selection();
  }

 private:
  void predict_again() {
    if (!question_) return;
    task_->start([this, run = question_->run, runs = session().opened_with(question_->run),
                  range = workspace().step_range(), known = measured_step_,
                  changes = page_->changes()](Progress& progress) -> BackgroundTask::Delivery {
      const std::stop_token stop = progress.stop_token();
      try {
        const std::shared_ptr<const DependencyGraph> graph =
            session().graph(runs, run, range, stop);
        const auto prediction = std::make_shared<const Prediction>(predict(graph, changes, stop));
        const auto own = std::ranges::find(graph->runs, run,
                                           [](const GraphRun& each) { return each.analysed->run; });
        const auto scene_of = [&](const Schedule& schedule) {
          return std::make_shared<const Scene>(
              usual_step_in(schedule, static_cast<std::size_t>(own - graph->runs.begin())), stop);
        };
        return [this, prediction, before = known ? known : scene_of(Schedule(*graph)),
                after = scene_of(*prediction->schedule)] {
          page_->offer_changes_for(*prediction->graph);
          page_->show_prediction(*(prediction_ = prediction));
          page_->show_steps(measured_step_ = before, after, qt(before->run().label));
        };
      } catch (const Error& error) {
        return [this, reason = one_line(error.what())] {
          prediction_.reset();
          page_->show_message(reason);
        };
      }
    });
  }

  PageController* measured_;
  PredictionPage* page_;
  QStackedWidget* stack_ = new QStackedWidget;
  BackgroundTask* task_ = new_task();
  std::shared_ptr<const WhatIf> question_;
  std::shared_ptr<const Prediction> prediction_;
  ScenePtr measured_step_;
};

}  // namespace

PageController* with_predictions(const PageContext& context, PageController* measured) {
  return new PredictionController(context, measured);
}

}  // namespace warpsight

#include <QFileDialog>
#include <algorithm>

#include "analysis/steps/marks.h"
#include "app/engine/report_files.h"
#include "app/gui/pages/page_controller.h"
#include "app/gui/pages/prediction_controller.h"
#include "app/gui/workspace/documents.h"
#include "app/gui/workspace/exports.h"
#include "base/units.h"
#include "report/pages/diff_report.h"
#include "views/common/add_action.h"
#include "views/common/qt_text.h"
#include "views/common/widgets.h"
#include "views/pages/compare/change_table_panel.h"
#include "views/pages/compare/compare_page.h"
#include "views/pages/compare/verdict_header.h"
#include "views/tables/filter_box.h"

namespace warpsight {
namespace {

// What the user has asked to compare.
struct CompareRequest {
  BothSides<std::vector<RunPtr>> sides;
  std::string step_range;
  bool assume_related = false;

  bool operator==(const CompareRequest&) const = default;
};

// The ranges that every run could take as its steps.
std::vector<std::string> shared_step_ranges(const CompareRequest& request) {
  std::optional<std::vector<std::string>> shared;
  for (const std::vector<RunPtr>& runs : request.sides) {
    for (const RunPtr& run : runs) {
      if (!run->timeline) return {};
      const std::vector<std::string> own = step_range_choices(*run->timeline);
      if (!shared) shared = own;
      std::erase_if(*shared,
                    [&own](const std::string& name) { return std::ranges::count(own, name) == 0; });
    }
  }
  return shared.value_or(std::vector<std::string>());
}

// Lets the user choose two sides. Their verdict shows first, and their timelines when those are
// ready.
class CompareController : public PageController {
 public:
  explicit CompareController(const PageContext& context);

  QWidget* widget() const override { return page_; }
  void show() override;
  void let_go() override;
  void add_actions(QMenu* menu) override;

  std::vector<RunPtr> runs_on_show() const override {
    return {asked_.sides[kBefore].at(0), asked_.sides[kAfter].at(0)};
  }
  // The card of warnings has every loss.
  bool warns_of(DiagnosticCode code) const override { return code != DiagnosticCode::Repaired; }
  DocumentSource document() const override {
    if (!comparison_) return {};
    return [shown = comparison_](const ReportOptions& options) {
      return comparison_document(*shown, options);
    };
  }
  TimelineView* timeline() const override { return page_->timeline(); }
  QWidget* filter_box() const override { return page_->table()->filter_box(); }
  void clear_selection() override { page_->clear_selection(); }

 private:
  void add_controls();
  RunGroup chosen(std::size_t side) const;
  // Takes the last two runs unless `wanted` are two sides that are on offer.
  void offer_sides(const std::vector<RunGroup>& wanted);
  void offer_steps(const std::vector<std::string>& ranges, const std::string& in_use);
  void fetch_timelines();
  void swap_sides();
  void ask_to_add_runs(std::size_t side);
  void ask_for_report();

  ComparePage* page_;
  BothSides<QComboBox*> choices_{new Choice, new Choice};
  QComboBox* steps_ = new Choice;
  QMenu* add_runs_ = new QMenu(page_);
  bool assumes_related_ = false;
  BackgroundTask* task_ = new_task();
  std::vector<RunGroup> offered_;
  CompareRequest asked_;
  std::shared_ptr<const Comparison> comparison_;
};

CompareController::CompareController(const PageContext& context)
    : PageController(context), page_(new ComparePage(context.renderer)) {
  add_controls();
  connect(&workspace(), &Workspace::opened, this,
          [this](const Opened& opened) { offer_sides(opened.sides); });
  connect(&workspace(), &Workspace::runs_changed, this, [this] {
    offer_sides({chosen(kBefore), chosen(kAfter)});
  });
  connect(task_, &BackgroundTask::failed, this,
          [this] { page_->clear(tr("The runs could not be compared")); });
}

void CompareController::add_controls() {
  for (const std::size_t side : kSides) {
    choices_[side]->setObjectName(side == kBefore ? "Before" : "After");
    choices_[side]->setToolTip(choices_[side]->objectName());
    choices_[side]->setFixedWidth(200);
    add_action(
        add_runs_, side == kBefore ? tr("Add runs to before…") : tr("Add runs to after…"), "",
        [this, side] { ask_to_add_runs(side); }, [this] { return offered_.size() > 1; });
  }
  VerdictHeader* header = page_->header();
  header->add_control(choices_[kBefore]);
  header->add_control(new LineLabel("→", "quiet"));
  header->add_control(choices_[kAfter]);
  header->add_control(button(tr("Swap"), [this] { swap_sides(); }));
  QPushButton* add = button(tr("Add runs"), [] {});
  add->setToolTip(tr("Three or more runs a side measure the noise."));
  connect(add, &QPushButton::clicked, this,
          [this, add] { add_runs_->popup(add->mapToGlobal(add->rect().bottomLeft())); });
  header->add_action(add);
  header->add_action(button(tr("Save report"), [this] { ask_for_report(); }));
  header->add_action(
      button(tr("Copy as Markdown"), "primary", [this] { exports().copy_page(document()); }));
  steps_->setObjectName("step_choice");
  steps_->setToolTip(tr("Take each call of a range as a step, and compare those."));
  steps_->setFixedWidth(220);
  page_->table()->add_control(steps_);
  for (QComboBox* choice : {choices_[kBefore], choices_[kAfter], steps_})
    connect(choice, &QComboBox::activated, this, &PageController::show);
}

void CompareController::add_actions(QMenu* menu) {
  const auto is_on_show = [this] { return page_->isVisible(); };
  add_action(
      menu, tr("Swap before and after"), "", [this] { swap_sides(); }, is_on_show);
  add_action(
      menu, tr("Save a report…"), "", [this] { ask_for_report(); }, is_on_show);
  menu->addActions(add_runs_->actions());
  connect(menu, &QMenu::aboutToShow, add_runs_, &QMenu::aboutToShow);
  const auto toggle = [this] {
    assumes_related_ = !assumes_related_;
    show();
  };
  add_action(menu, tr("Compare even if unrelated"), "", toggle, is_on_show)->setCheckable(true);
}

RunGroup CompareController::chosen(std::size_t side) const {
  const int index = choices_[side]->currentIndex();
  return index < 0 ? RunGroup() : offered_[static_cast<std::size_t>(index)];
}

void CompareController::offer_sides(const std::vector<RunGroup>& wanted) {
  offered_ = session().sides();
  const auto place_of = [&](std::size_t side) {
    return std::ranges::find(offered_, wanted[side].runs, &RunGroup::runs) - offered_.begin();
  };
  const bool are_offered = wanted.size() == 2 && place_of(kBefore) != place_of(kAfter) &&
                           std::max(place_of(kBefore), place_of(kAfter)) < std::ssize(offered_);
  for (const std::size_t side : kSides) {
    choices_[side]->clear();
    for (const RunGroup& each : offered_) choices_[side]->addItem(one_line(each.label));
    choices_[side]->setCurrentIndex(static_cast<int>(
        are_offered ? place_of(side) : std::ssize(session().runs()) - (side == kBefore ? 2 : 1)));
  }
}

void CompareController::show() {
  const CompareRequest request{{chosen(kBefore).runs, chosen(kAfter).runs},
                               steps_->currentData().toString().toStdString(),
                               assumes_related_};
  if (std::exchange(asked_, request) == request) return;
  comparison_.reset();
  page_->header()->show_waiting(tr("Comparing…"));
  task_->start([this, request](Progress& progress) {
    const std::vector<std::string> ranges = shared_step_ranges(request);
    const CompareOptions options{
        .step_range = std::ranges::count(ranges, request.step_range) > 0 ? request.step_range : "",
        .assume_related = request.assume_related,
        .stop = progress.stop_token()};
    return [this, ranges, options,
            result = session().comparison(request.sides[kBefore], request.sides[kAfter], options)] {
      offer_steps(ranges, asked_.step_range = options.step_range);
      page_->show_comparison(comparison_ = result);
      if (result->matching) fetch_timelines();
    };
  });
  emit runs_on_show_changed();
}

void CompareController::fetch_timelines() {
  task_->start([this, matching = comparison_->matching](Progress& progress) {
    const auto scene = [&](std::size_t side) {
      return workspace().scene(matching->run(side)->run, progress.stop_token());
    };
    return [this, before = scene(kBefore), after = scene(kAfter)] {
      page_->show_timelines(before, after);
    };
  });
}

void CompareController::let_go() {
  task_->cancel();
  asked_ = {};
  comparison_.reset();
  page_->clear({});
}

void CompareController::offer_steps(const std::vector<std::string>& ranges,
                                    const std::string& in_use) {
  steps_->clear();
  steps_->addItem(tr("Steps: automatic"), QString());
  for (const std::string& range : ranges) {
    steps_->addItem(tr("Steps: %1").arg(one_line(range)), qt(range));
    if (range == in_use) steps_->setCurrentIndex(steps_->count() - 1);
  }
  steps_->setVisible(!ranges.empty());
}

void CompareController::swap_sides() {
  const int before = choices_[kBefore]->currentIndex();
  choices_[kBefore]->setCurrentIndex(choices_[kAfter]->currentIndex());
  choices_[kAfter]->setCurrentIndex(before);
  show();
}

// The runs join the side as repeats.
void CompareController::ask_to_add_runs(std::size_t side) {
  documents().open_files_then(
      QFileDialog::getOpenFileNames(page_, tr("Add runs")), [this, side](Opened opened) {
        opened.sides = {chosen(kBefore), chosen(kAfter)};
        RunGroup& grown = opened.sides[side];
        grown.runs.insert(grown.runs.end(), opened.runs.begin(), opened.runs.end());
        grown.label =
            format_count(std::ssize(grown.runs), "run") + ": " + grown.runs[0]->label + ", …";
        session().add_group(grown);
        workspace().show(opened, "compare");
      });
}

// Besides the formats of any page, a comparison has two for programs.
void CompareController::ask_for_report() {
  if (!comparison_) return;
  exports().ask_to_write(
      tr("Save a report"), "comparison",
      {tr("Web page with charts (*.html)"), tr("Picture (*.png)"), tr("Markdown (*.md)"),
       tr("JSON (*.json)"), tr("CSV (*.csv)")},
      [comparison = comparison_](const std::string& file, Progress& /*progress*/) {
        save_report(file, [&](OutputFormat as) { return diff_report(*comparison, {as}); });
      });
}

}  // namespace

PageController* make_compare_page(const PageContext& context) {
  return with_predictions(context, new CompareController(context));
}

}  // namespace warpsight

#include "app/gui/compare_controller.h"

#include <QApplication>
#include <QClipboard>
#include <QFile>
#include <QFileDialog>
#include <QMenu>
#include <algorithm>

#include "analysis/steps/marks.h"
#include "app/engine/report_files.h"
#include "app/engine/save.h"
#include "base/units.h"
#include "report/pages/diff_report.h"
#include "views/common/background_task.h"
#include "views/common/qt_text.h"
#include "views/common/widgets.h"
#include "views/pages/compare/change_table_panel.h"
#include "views/pages/compare/compare_page.h"
#include "views/pages/compare/verdict_header.h"

namespace warpsight {
namespace {

std::vector<AnalysedRunPtr> analysed_runs(const Side& side) {
  std::vector<AnalysedRunPtr> runs;
  runs.reserve(side.runs.size());
  for (const OpenRun& run : side.runs) runs.push_back(run.analysed);
  return runs;
}

ScenePtr scene_of(const Side& side, const Comparison& comparison, std::size_t which) {
  if (!comparison.matching) return nullptr;
  return std::ranges::find(side.runs, comparison.matching->run(which), &OpenRun::analysed)->scene;
}

// The ranges that every run could take as its steps.
std::vector<std::string> shared_step_ranges(const Sides& sides) {
  std::optional<std::vector<std::string>> shared;
  for (const auto* runs : {&sides.before, &sides.after}) {
    for (const AnalysedRunPtr& run : *runs) {
      if (!run->run->timeline) return {};
      const std::vector<std::string> own = step_range_choices(*run->run->timeline);
      if (!shared) shared = own;
      std::erase_if(*shared,
                    [&own](const std::string& name) { return std::ranges::count(own, name) == 0; });
    }
  }
  return shared.value_or(std::vector<std::string>());
}

}  // namespace

CompareController::CompareController(ComparePage* page)
    : QObject(page),
      page_(page),
      before_(new Choice),
      after_(new Choice),
      steps_(new Choice),
      task_(new BackgroundTask(this)),
      files_(new BackgroundTask(this)) {
  for (const auto& [choice, name] : {std::pair(before_, "Before"), std::pair(after_, "After")}) {
    choice->setObjectName(name);
    choice->setToolTip(name);
    choice->setFixedWidth(200);
    connect(choice, &QComboBox::activated, this, &CompareController::update);
  }
  VerdictHeader* header = page->header();
  header->add_control(before_);
  header->add_control(new LineLabel("→", "quiet"));
  header->add_control(after_);
  header->add_control(button(tr("Swap"), [this] { swap_sides(); }));
  make_actions();
  auto* add = new QPushButton(tr("Add runs"));
  add->setToolTip(tr("Three or more runs a side measure the noise."));
  auto* menu = new QMenu(add);
  menu->addActions(actions_.first(2));
  connect(add, &QPushButton::clicked, menu,
          [add, menu] { menu->popup(add->mapToGlobal(add->rect().bottomLeft())); });
  header->add_action(add);
  header->add_action(button(tr("Save report"), [this] { ask_for_report(); }));
  header->add_action(button(
      tr("Copy as Markdown"), [this] { copy_as_markdown(); }, "primary"));
  steps_->setObjectName("step_choice");
  steps_->setToolTip(tr("Take each call of a range as a step, and compare those."));
  steps_->setFixedWidth(220);
  page->table()->add_control(steps_);
  connect(steps_, &QComboBox::activated, this, &CompareController::update);
  for (BackgroundTask* task : {task_, files_}) {
    connect(task, &BackgroundTask::failed, this, [this](const QString& message) {
      if (comparison_) page_->header()->show_comparison(*comparison_);
      emit failed(message);
    });
  }
}

void CompareController::make_actions() {
  const auto add = [this](const QString& title, const auto& act) {
    actions_.push_back(new QAction(title, this));
    connect(actions_.back(), &QAction::triggered, this, act);
    return actions_.back();
  };
  for (const std::size_t side : kSides) {
    add(side == kBefore ? tr("Add runs to before…") : tr("Add runs to after…"), [this, side] {
      if (!shown_.before.empty())
        add_runs(side, QFileDialog::getOpenFileNames(page_, tr("Add runs")));
    });
  }
  add(tr("Save a report of the comparison…"), [this] { ask_for_report(); });
  add(tr("Compare even if unrelated"), [this] { update(); })->setCheckable(true);
}

Side CompareController::chosen(const QComboBox* choice) const {
  return choice->currentIndex() < 0 ? Side()
                                    : offered_[static_cast<std::size_t>(choice->currentIndex())];
}

std::optional<int> CompareController::position_of(const Side& side) const {
  const auto found =
      std::ranges::find_if(offered_, [&](const Side& each) { return each.holds_same_runs(side); });
  return found == offered_.end() ? std::nullopt
                                 : std::optional(static_cast<int>(found - offered_.begin()));
}

void CompareController::offer(std::vector<Side> sides) {
  const Side before = chosen(before_);
  const Side after = chosen(after_);
  offered_ = std::move(sides);
  for (QComboBox* choice : {before_, after_}) {
    choice->clear();
    for (const Side& side : offered_) choice->addItem(one_line(side.label));
  }
  choose(before, after);
  const auto is_offered = [this](const AnalysedRunPtr& run) {
    return std::ranges::any_of(offered_, [&](const Side& side) {
      return std::ranges::count(side.runs, run, &OpenRun::analysed) > 0;
    });
  };
  if (offered_.size() >= 2 && std::ranges::all_of(shown_.before, is_offered) &&
      std::ranges::all_of(shown_.after, is_offered))
    return;
  // Lets go of the runs that were closed.
  task_->cancel();
  shown_ = {};
  comparison_ = std::make_shared<const Comparison>();
  page_->show_comparison(comparison_, {}, {});
}

void CompareController::choose(const Side& before, const Side& after) {
  const auto runs = static_cast<int>(
      std::ranges::count_if(offered_, [](const Side& side) { return side.runs.size() == 1; }));
  const bool are_offered =
      position_of(before) && position_of(after) && !before.holds_same_runs(after);
  before_->setCurrentIndex(are_offered ? *position_of(before) : runs - 2);
  after_->setCurrentIndex(are_offered ? *position_of(after) : runs - 1);
}

void CompareController::update() {
  if (before_->currentIndex() < 0 || after_->currentIndex() < 0) return;
  const Side before = chosen(before_);
  const Side after = chosen(after_);
  const Sides sides{analysed_runs(before), analysed_runs(after)};
  const CompareOptions wanted{.step_range = steps_->currentData().toString().toStdString(),
                              .assume_related = actions_.back()->isChecked()};
  if (sides.before == shown_.before && sides.after == shown_.after &&
      wanted.step_range == options_.step_range &&
      wanted.assume_related == options_.assume_related) {
    if (task_->is_running()) page_->header()->show_comparison(*comparison_);
    return task_->cancel();
  }
  page_->header()->show_waiting(tr("Comparing…"));
  task_->start(
      [this, sides, before, after, wanted](Progress& progress) -> BackgroundTask::Delivery {
        const std::vector<std::string> ranges = shared_step_ranges(sides);
        CompareOptions options = wanted;
        options.stop = progress.stop_token();
        if (std::ranges::count(ranges, options.step_range) == 0) options.step_range.clear();
        const auto comparison = std::make_shared<const Comparison>(compare(sides, options));
        return [this, sides, before, after, options, ranges, comparison] {
          shown_ = sides;
          options_ = options;
          comparison_ = comparison;
          offer_steps(ranges);
          page_->show_comparison(comparison, scene_of(before, *comparison, kBefore),
                                 scene_of(after, *comparison, kAfter));
          emit updated();
        };
      });
}

bool CompareController::is_comparing() const {
  return task_->is_running();
}

void CompareController::offer_steps(const std::vector<std::string>& ranges) {
  steps_->clear();
  steps_->addItem(tr("Steps: automatic"), QString());
  for (const std::string& range : ranges) {
    steps_->addItem(tr("Steps: %1").arg(one_line(range)), qt(range));
    if (range == options_.step_range) steps_->setCurrentIndex(steps_->count() - 1);
  }
  steps_->setVisible(!ranges.empty());
}

void CompareController::add_runs(std::size_t side, const QStringList& paths) {
  if (paths.isEmpty() || shown_.before.empty()) return;
  std::vector<std::string> inputs;
  inputs.reserve(static_cast<std::size_t>(paths.size()));
  for (const QString& path : paths) inputs.push_back(QFile::encodeName(path).toStdString());
  page_->header()->show_waiting(tr("Opening…"));
  files_->start([this, side, inputs, sides = std::vector{chosen(before_), chosen(after_)}](
                    Progress& progress) -> BackgroundTask::Delivery {
    Arrival arrival = prepare_arrival(open_inputs(inputs, progress), inputs, progress);
    arrival.by_input = sides;
    Side& grown = arrival.by_input[side];
    grown.runs.insert(grown.runs.end(), arrival.runs.begin(), arrival.runs.end());
    grown.label = format_count(std::ssize(grown.runs), "run") + ": " +
                  grown.runs[0].analysed->run->label + ", …";
    return [this, arrival] { emit runs_added(arrival); };
  });
}

void CompareController::ask_for_report() {
  if (shown_.before.empty()) return;
  QFileDialog dialog(page_, tr("Save a report"), "comparison");
  dialog.setAcceptMode(QFileDialog::AcceptSave);
  dialog.setNameFilters({tr("Web page with charts (*.html)"), tr("Picture (*.png)"),
                         tr("Markdown (*.md)"), tr("JSON (*.json)"), tr("CSV (*.csv)")});
  dialog.setDefaultSuffix("html");
  connect(&dialog, &QFileDialog::filterSelected, &dialog, [&dialog](const QString& filter) {
    dialog.setDefaultSuffix(filter.section('.', -1).chopped(1));
  });
  if (dialog.exec() == QDialog::Accepted) save_report(dialog.selectedFiles().first());
}

void CompareController::save_report(const QString& path) {
  std::vector<std::string> inputs;
  for (const Side& side : offered_) {
    for (const OpenRun& run : side.runs) inputs.push_back(run.analysed->run->source);
  }
  // A task of its own, so that it neither cancels the opening of runs nor is cancelled.
  auto* task = new BackgroundTask(this);
  connect(task, &BackgroundTask::failed, this, &CompareController::failed);
  connect(task, &BackgroundTask::ended, task, &QObject::deleteLater);
  task->start([comparison = comparison_, inputs, file = QFile::encodeName(path).toStdString()](
                  Progress& /*progress*/) -> BackgroundTask::Delivery {
    for (const std::string& input : inputs) refuse_overwriting(input, file);
    warpsight::save_report(file,
                           [&](OutputFormat format) { return diff_report(*comparison, {format}); });
    return [] {};
  });
}

void CompareController::swap_sides() {
  const int before = before_->currentIndex();
  before_->setCurrentIndex(after_->currentIndex());
  after_->setCurrentIndex(before);
  update();
}

void CompareController::copy_as_markdown() const {
  if (!shown_.before.empty())
    QApplication::clipboard()->setText(qt(diff_report(*comparison_, {OutputFormat::Markdown})));
}

}  // namespace warpsight

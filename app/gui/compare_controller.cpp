#include "app/gui/compare_controller.h"

#include <QApplication>
#include <QClipboard>
#include <algorithm>

#include "app/workflow/reports/reports.h"
#include "views/background_task.h"
#include "views/panels/compare_page.h"
#include "views/panels/verdict_header.h"
#include "views/qt_text.h"
#include "views/widgets.h"

namespace warpsight {
namespace {

std::vector<AnalysedRunPtr> analysed_runs(const Side& side) {
  std::vector<AnalysedRunPtr> runs;
  runs.reserve(side.runs.size());
  for (const OpenRun& run : side.runs) runs.push_back(run.analysed);
  return runs;
}

}  // namespace

CompareController::CompareController(ComparePage* page)
    : QObject(page),
      page_(page),
      before_(new Choice),
      after_(new Choice),
      task_(new BackgroundTask(this)) {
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
  header->add_control(button(
      tr("Copy as Markdown"), [this] { copy_as_markdown(); }, "primary"));
  connect(task_, &BackgroundTask::failed, this, &CompareController::failed);
}

std::optional<int> CompareController::position_of(const Side& side) const {
  const auto found =
      std::ranges::find_if(offered_, [&](const Side& each) { return each.holds_same_runs(side); });
  return found == offered_.end() ? std::nullopt
                                 : std::optional(static_cast<int>(found - offered_.begin()));
}

void CompareController::offer(std::vector<Side> sides) {
  const auto chosen = [this](const QComboBox* choice) {
    return choice->currentIndex() < 0 ? Side()
                                      : offered_[static_cast<std::size_t>(choice->currentIndex())];
  };
  const Side before = chosen(before_);
  const Side after = chosen(after_);
  offered_ = std::move(sides);
  for (QComboBox* choice : {before_, after_}) {
    choice->clear();
    for (const Side& side : offered_) choice->addItem(one_line(side.label));
  }
  choose(before, after);
  if (offered_.size() >= 2) return;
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
  const Side& before = offered_[static_cast<std::size_t>(before_->currentIndex())];
  const Side& after = offered_[static_cast<std::size_t>(after_->currentIndex())];
  const Sides sides{analysed_runs(before), analysed_runs(after)};
  if (sides.before == shown_.before && sides.after == shown_.after) return task_->cancel();
  task_->start([this, sides, first = before.runs[0].scene,
                second = after.runs[0].scene](Progress& /*progress*/) -> BackgroundTask::Delivery {
    return [this, sides, first, second,
            comparison = std::make_shared<const Comparison>(compare(sides))] {
      shown_ = sides;
      comparison_ = comparison;
      page_->show_comparison(comparison, first, second);
      emit updated();
    };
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
    QApplication::clipboard()->setText(
        qt(diff_report(shown_, *comparison_, {OutputFormat::Markdown})));
}

}  // namespace warpsight

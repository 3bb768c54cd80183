#include "views/pages/compare/compare_page.h"

#include <QEvent>
#include <QSplitter>
#include <algorithm>

#include "analysis/memory/memory_change.h"
#include "base/units.h"
#include "report/charts/comparison_charts.h"
#include "views/common/drawing_view.h"
#include "views/common/qt_text.h"
#include "views/common/widgets.h"
#include "views/pages/compare/change_details.h"
#include "views/pages/compare/change_table_panel.h"
#include "views/pages/compare/verdict_header.h"
#include "views/timeline/timeline_view.h"

namespace warpsight {
namespace {

// A row of host time beside a matching of GPU work has no items in it, and goes by its names.
RowDetail detail_by_name(const Matching& matching, const RowChange& row) {
  RowDetail detail;
  for (const std::size_t side : kSides) {
    if (!row.on(side)) continue;
    const Timeline& timeline = matching.sequence(side).timeline();
    detail.events[side] = events_of_row(timeline, row.on(side)->name, row.on(side)->kind);
    for (const EventId event : detail.events[side])
      detail.durations[side].push_back(timeline.duration(event));
    std::ranges::sort(detail.durations[side]);
  }
  return detail;
}

}  // namespace

ComparePage::ComparePage(Renderer renderer)
    : header_(new VerdictHeader),
      timeline_(new TimelineView(renderer)),
      table_(new ChangeTablePanel),
      bars_(new DrawingView(
          [this](double width, double height) {
            constexpr double kMargin = 14;
            const auto rows = static_cast<std::size_t>(std::max(0.0, height - kChartTitleHeight) /
                                                       kPairedBarHeight);
            Drawing padded;
            padded.place(paired_bars(table_->first_rows(rows), width - 2 * kMargin), kMargin, 0);
            return padded;
          },
          false)),
      details_(new ChangeDetails),
      window_choice_(named("window_choice", new Choice)),
      stack_(splitter_of(Qt::Vertical, column_of({timeline_, bars_}), table_)) {
  bars_->setObjectName("paired_bars");
  stack_->setStretchFactor(1, 1);
  stack_->installEventFilter(this);
  column_layout(this, {}, 0,
                {header_, {splitter_of(Qt::Horizontal, stack_, details_, {7400, 2600}), 1}});
  setFocusProxy(timeline_);

  // It stands in the ruler's empty corner, since it chooses what the timelines show.
  window_choice_->setParent(timeline_);
  window_choice_->setGeometry(6, 1, static_cast<int>(TimelineState::kGutter) - 12,
                              static_cast<int>(TimelineState::kRulerHeight) - 3);
  window_choice_->setToolTip(
      tr("What the timelines show. The verdict and the table are about all steps."));
  connect(window_choice_, &QComboBox::activated, this, &ComparePage::show_window);
  connect(stack_, &QSplitter::splitterMoved, this, [this] { user_moved_splitter_ = true; });
  connect(timeline_, &TimelineView::selection_changed, this, &ComparePage::follow_timeline);
  connect(table_, &ChangeTablePanel::rows_changed, bars_, &DrawingView::redraw);
  connect(table_, &ChangeTablePanel::row_chosen, this, [this](const RowChange* row) {
    choose(row);
    details_->turn_to_row();
  });
}

bool ComparePage::has_timelines() const {
  return timeline_->state().panes.size() == 2;
}

void ComparePage::show_comparison(std::shared_ptr<const Comparison> comparison) {
  chosen_ = nullptr;
  chosen_events_ = {};
  joined_.clear();
  comparison_ = std::move(comparison);
  header_->show_comparison(*comparison_);
  details_->show_comparison(comparison_);
  table_->show_comparison(comparison_);
  timeline_->clear();
  // Or the focus would fall to the filter, which would take the next paste.
  const bool had_focus = hasFocus();
  setFocusProxy(comparison_->matching ? static_cast<QWidget*>(timeline_) : table_);
  if (had_focus) setFocus();
  timeline_->setVisible(comparison_->matching != nullptr);
  bars_->setVisible(comparison_->matching == nullptr);
  const bool has_time = !comparison_->memory || !comparison_->memory->is_of_snapshots;
  stack_->widget(0)->setVisible(has_time);
  details_->setVisible(has_time);
  window_choice_->hide();
  share_height();
}

void ComparePage::show_timelines(const ScenePtr& before, const ScenePtr& after) {
  timeline_->show_pair(before, after);
  for (const std::size_t side : kSides) {
    const AnalysedRunPtr& run = comparison_->matching->run(side);
    timeline_->use_steps(side == kBefore ? *before : *after, {run, &run->steps});
  }
  window_choice_->show();
  offer_windows();
  share_height();
}

void ComparePage::clear(const QString& reason) {
  show_comparison(std::make_shared<const Comparison>());
  header_->show_waiting(reason);
}

// The first shown is the most typical pair of steps.
void ComparePage::offer_windows() {
  const Matching& matching = *comparison_->matching;
  window_choice_->clear();
  window_choice_->addItem(tr("Whole runs"));
  windows_ = {std::nullopt};
  for (const Positions pair : matching.paired_steps()) {
    const std::int64_t before = matching.steps(kBefore)[pair[kBefore]].number;
    const std::int64_t after = matching.steps(kAfter)[pair[kAfter]].number;
    const QString noun = matching.steps_are_guessed() ? tr("Repeat") : tr("Step");
    window_choice_->addItem(before == after ? tr("%1 %2").arg(noun).arg(before)
                                            : tr("%1s %2 and %3").arg(noun).arg(before).arg(after));
    windows_.emplace_back(pair);
  }
  window_choice_->setCurrentIndex(
      static_cast<int>(std::ranges::find(windows_, matching.typical_steps()) - windows_.begin()));
  show_window();
}

void ComparePage::show_window() {
  const Matching& matching = *comparison_->matching;
  const std::optional<Positions> steps =
      windows_[static_cast<std::size_t>(window_choice_->currentIndex())];
  timeline_->align(matching.span_of(kBefore, steps), matching.span_of(kAfter, steps));
  joined_ = matching.joined(steps);
  draw_ribbons();
}

void ComparePage::follow_timeline() {
  const std::optional<Pick> pick = timeline_->state().selected;
  if (!pick || !comparison_->matching) return;
  const Matching& matching = *comparison_->matching;
  const RowChange* row = nullptr;
  for (const RowChanges* rows : {&comparison_->ops, &comparison_->kernels, &comparison_->host}) {
    if (row == nullptr) row = matching.row_with(pick->pane, pick->event, *rows);
  }
  const Timeline& timeline = matching.sequence(pick->pane).timeline();
  for (const RowChange& each : comparison_->host) {
    if (row == nullptr && each.kind == timeline.kind(pick->event) &&
        each.name == row_name(timeline.name(pick->event)))
      row = &each;
  }
  table_->mark(row);
  choose(row);
  if (row != nullptr) details_->turn_to_row();
}

void ComparePage::choose(const RowChange* row) {
  chosen_ = row;
  RowDetail detail;
  if (row != nullptr && comparison_->matching)
    detail = (row->groups.empty() ? detail_by_name : detail_of)(*comparison_->matching, *row);
  chosen_events_ = std::move(detail.events);
  details_->set_row(row, std::move(detail));
  draw_ribbons();
}

void ComparePage::draw_ribbons() {
  if (!has_timelines()) return;
  std::vector<Ribbon> ribbons;
  for (const Matching::Joined& each : joined_) {
    if (chosen_ == nullptr ? each.is_drawn : Matching::belongs_to(each, *chosen_))
      ribbons.push_back({each.spans[kBefore], each.spans[kAfter]});
  }
  // Calls that have no partners are picked out instead.
  for (const std::size_t side : kSides)
    timeline_->highlight(side, ribbons.empty() ? chosen_events_[side] : std::vector<EventId>());
  const QString note = ribbons.empty() && chosen_ != nullptr
                           ? tr("no matches here; highlighted")
                           : tr("%1 matched").arg(qt(format_count(std::ssize(ribbons))));
  timeline_->set_ribbons(std::move(ribbons),
                         chosen_ == nullptr ? tr("All matches") : one_line(chosen_->short_name),
                         note);
}

void ComparePage::clear_selection() {
  if (!comparison_) return;
  table_->mark(nullptr);
  timeline_->selection().clear_range();
  timeline_->selection().select(std::nullopt);
  choose(nullptr);
}

// The room under the header is known only once the header's cards have been laid out.
bool ComparePage::eventFilter(QObject* /*watched*/, QEvent* event) {
  if (event->type() == QEvent::Resize) share_height();
  return false;
}

void ComparePage::share_height() {
  if (user_moved_splitter_) return;
  const int room = stack_->height();
  const int most = room * (timeline_->isHidden() ? 45 : 60) / 100;
  const int upper = has_timelines() ? std::min(timeline_->full_height() + 1, most) : most;
  stack_->setSizes({upper, room - upper - 1});
}

}  // namespace warpsight

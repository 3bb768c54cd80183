#include "views/panels/compare_page.h"

#include <QEvent>
#include <QSplitter>
#include <algorithm>

#include "analysis/units.h"
#include "views/panels/bar_chart.h"
#include "views/panels/verdict_header.h"
#include "views/qt_text.h"
#include "views/tables/change_table_panel.h"
#include "views/theme.h"
#include "views/timeline/ribbons.h"
#include "views/timeline/timeline_view.h"
#include "views/widgets.h"

namespace warpsight {

namespace {

std::vector<EventId> with_their_work(const Scene& scene, const std::vector<EventId>& calls) {
  std::vector<EventId> all = calls;
  for (const EventId call : calls) std::ranges::copy(scene.work_of(call), std::back_inserter(all));
  return all;
}

}  // namespace

ComparePage::ComparePage(Renderer renderer)
    : header_(new VerdictHeader),
      timeline_(new TimelineView(renderer)),
      bars_(new QWidget),
      table_(new ChangeTablePanel),
      window_choice_(new Choice),
      stack_(new QSplitter(Qt::Vertical)) {
  auto* upper = new QWidget;
  QVBoxLayout* either = column_layout(upper);
  either->addWidget(timeline_);
  either->addWidget(bars_);
  column_layout(bars_, {14, 0, 14, 4});
  stack_->addWidget(upper);
  stack_->addWidget(table_);
  stack_->setHandleWidth(1);
  stack_->setStretchFactor(1, 1);
  stack_->installEventFilter(this);
  QVBoxLayout* layout = column_layout(this);
  layout->addWidget(header_);
  layout->addWidget(stack_, 1);
  setFocusProxy(timeline_);

  // It stands in the ruler's empty corner, since it chooses what the timelines show.
  window_choice_->setParent(timeline_);
  window_choice_->setObjectName("window_choice");
  window_choice_->setGeometry(6, 1, static_cast<int>(TimelineState::kGutter) - 12,
                              static_cast<int>(TimelineState::kRulerHeight) - 3);
  window_choice_->setToolTip(
      tr("What the timelines show. The verdict and the table are about the whole runs."));
  connect(window_choice_, &QComboBox::activated, this, &ComparePage::show_window);
  connect(stack_, &QSplitter::splitterMoved, this, [this] { user_moved_splitter_ = true; });
  connect(timeline_, &TimelineView::selection_changed, this, &ComparePage::follow_timeline);
  connect(table_, &ChangeTablePanel::rows_changed, this, &ComparePage::draw_bars);
  connect(table_, &ChangeTablePanel::row_chosen, this, [this](const RowChange& row) {
    chosen_ = row;
    draw_ribbons();
  });
}

bool ComparePage::has_timelines() const {
  return timeline_->state().panes.size() == 2;
}

void ComparePage::show_comparison(std::shared_ptr<const Comparison> comparison,
                                  const ScenePtr& before, const ScenePtr& after) {
  chosen_.reset();
  header_->show_comparison(*comparison);
  before&& after ? timeline_->show_pair(before, after) : timeline_->clear();
  timeline_->setVisible(has_timelines());
  bars_->setVisible(!has_timelines());
  if (has_timelines()) offer_windows(*before, *after);
  table_->show_comparison(std::move(comparison));
  share_height();
}

// Steps are paired by their order. The first shown is the most typical pair.
void ComparePage::offer_windows(const Scene& before, const Scene& after) {
  std::vector<Step> first = before.analysed().steps;
  std::vector<Step> second = after.analysed().steps;
  const bool are_marked = !first.empty() && !second.empty();
  if (!are_marked) {
    first = repeated_rounds(before.timeline());
    second = repeated_rounds(after.timeline());
    if (first.size() != second.size()) first.clear();
  }
  window_choice_->clear();
  window_choice_->addItem(tr("Whole runs"));
  windows_ = {{{0, before.timeline().wall}, {0, after.timeline().wall}}};
  std::vector<int> whole_steps;
  const std::size_t count = std::min(first.size(), second.size());
  for (std::size_t i = 0; i < count; ++i) {
    if (!first[i].partial && !second[i].partial) whole_steps.push_back(window_choice_->count());
    windows_.push_back({first[i].span, second[i].span});
    const QString step = first[i].number == second[i].number
                             ? tr("Step %1").arg(first[i].number)
                             : tr("Steps %1 and %2").arg(first[i].number).arg(second[i].number);
    window_choice_->addItem(are_marked ? step : tr("Repeat %1 of %2").arg(i + 1).arg(count));
  }
  std::ranges::stable_sort(whole_steps, {}, [this](int index) {
    const Window& window = windows_[static_cast<std::size_t>(index)];
    return window.before.length() + window.after.length();
  });
  window_choice_->setCurrentIndex(whole_steps.empty() ? 0
                                                      : whole_steps[(whole_steps.size() - 1) / 2]);
  show_window();
}

void ComparePage::show_window() {
  const Window& window = windows_[static_cast<std::size_t>(window_choice_->currentIndex())];
  timeline_->align(window.before, window.after);
  draw_ribbons();
}

void ComparePage::follow_timeline() {
  const std::optional<Pick> pick = timeline_->state().selected;
  if (!pick) return;
  const Scene& scene = *timeline_->state().panes[pick->pane].scene;
  const OpRow row{{.name = std::string(row_name(scene.timeline().name(pick->event))),
                   .kind = scene.timeline().kind(pick->event)}};
  table_->mark(row.name, row.kind);
  chosen_ =
      RowChange{.short_name = std::string(scene.label(pick->event)), .before = row, .after = row};
  draw_ribbons();
}

void ComparePage::draw_ribbons() {
  if (!has_timelines()) return;
  if (!chosen_) return timeline_->set_ribbons({}, tr("Choose a row to join its calls"), {});
  const Window& window = windows_[static_cast<std::size_t>(window_choice_->currentIndex())];
  const auto events_of = [this](std::size_t pane, const std::optional<OpRow>& row) {
    return row ? events_of_row(timeline_->state().panes[pane].scene->timeline(), row->name,
                               row->kind)
               : std::vector<EventId>();
  };
  const std::array events = {events_of(0, chosen_->before), events_of(1, chosen_->after)};
  const std::vector<Interval> before =
      call_spans(*timeline_->state().panes[0].scene, events[0], window.before);
  const std::vector<Interval> after =
      call_spans(*timeline_->state().panes[1].scene, events[1], window.after);
  const bool are_paired = before.size() == after.size();
  // Calls that cannot be paired are picked out instead.
  for (std::size_t pane = 0; pane < events.size(); ++pane) {
    const Scene& scene = *timeline_->state().panes[pane].scene;
    timeline_->highlight(
        pane, are_paired ? std::vector<EventId>() : with_their_work(scene, events[pane]));
  }
  const std::string note = are_paired
                               ? format_count(std::ssize(before), "call") + ", paired in order"
                               : format_count(std::ssize(before), "call") + " → " +
                                     format_count(std::ssize(after)) + ", not paired";
  timeline_->set_ribbons(pair_calls(before, after), one_line(chosen_->short_name), qt(note));
}

void ComparePage::draw_bars() {
  clear_layout(bars_->layout());
  if (has_timelines()) return;
  std::vector<BarChart::Entry> entries;
  for (const RowChange& row : table_->first_rows(20)) {
    const Nanos delta = row.time.delta().value_or(0);
    entries.push_back({one_line(row.short_name),
                       {{row.time.before, theme().quiet},
                        {row.time.after, delta > 0   ? theme().slower
                                         : delta < 0 ? theme().faster
                                                     : theme().quiet}}});
  }
  bars_->layout()->addWidget(
      new BarChart(tr("The largest changes: before (grey) above after"), std::move(entries)));
}

void ComparePage::clear_selection() {
  chosen_.reset();
  table_->mark({}, Kind::Other);
  timeline_->clear_range();
  timeline_->select(std::nullopt);
  for (const std::size_t pane : {0U, 1U}) timeline_->highlight(pane, {});
  draw_ribbons();
}

// The room under the header is known only once the header's cards have been laid out.
bool ComparePage::eventFilter(QObject* /*watched*/, QEvent* event) {
  if (event->type() == QEvent::Resize) share_height();
  return false;
}

void ComparePage::share_height() {
  if (user_moved_splitter_) return;
  const int room = stack_->height();
  const int upper =
      has_timelines() ? std::min(timeline_->full_height() + 1, room * 68 / 100) : room * 45 / 100;
  stack_->setSizes({upper, room - upper - 1});
}

}  // namespace warpsight

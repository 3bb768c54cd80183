#include "views/panels/run_page.h"

#include <QScopedValueRollback>
#include <QSplitter>
#include <algorithm>

#include "views/panels/details_panel.h"
#include "views/panels/summary_view.h"
#include "views/tables/op_table_panel.h"
#include "views/timeline/timeline_view.h"
#include "views/widgets.h"

namespace warpsight {

RunPage::RunPage(Renderer renderer)
    : timeline_(new TimelineView(renderer)),
      table_(new OpTablePanel),
      details_(new DetailsPanel),
      summary_(new QWidget),
      stack_(new QSplitter(Qt::Vertical)) {
  auto* upper = new QWidget;
  QVBoxLayout* either = column_layout(upper);
  either->addWidget(timeline_);
  either->addWidget(summary_);
  column_layout(summary_);
  stack_->addWidget(upper);
  stack_->addWidget(table_);
  auto* columns = new QSplitter;
  columns->addWidget(stack_);
  columns->addWidget(details_);
  columns->setStretchFactor(0, 1);
  columns->setSizes({1000, 350});
  for (QSplitter* splitter : {stack_, columns}) splitter->setHandleWidth(1);
  column_layout(this)->addWidget(columns);
  setFocusProxy(timeline_);

  connect(stack_, &QSplitter::splitterMoved, this, [this] { user_moved_splitter_ = true; });
  connect(timeline_, &TimelineView::selection_changed, this, &RunPage::follow_timeline);
  connect(timeline_, &TimelineView::range_changed, this,
          [this] { table_->set_range(timeline_->state().range); });
  connect(table_, &OpTablePanel::range_dismissed, timeline_, &TimelineView::clear_range);
  connect(table_, &OpTablePanel::row_chosen, this, &RunPage::follow_table);
  connect(details_, &DetailsPanel::event_chosen, this, [this](EventId event) {
    timeline_->reveal({0, event});
  });
}

void RunPage::show_run(const OpenRun& run) {
  if (run.analysed == run_.analysed) return;
  run_ = run;
  clear_layout(summary_->layout());
  run.scene ? timeline_->show_run(run.scene) : timeline_->clear();
  timeline_->setVisible(run.scene != nullptr);
  summary_->setVisible(run.scene == nullptr);
  table_->show_run(run.analysed);
  if (!run.analysed) return;
  if (!run.scene) summary_->layout()->addWidget(make_summary_view(*run.analysed));
  details_->show_run(*run.analysed);
  share_height();
}

void RunPage::resizeEvent(QResizeEvent* /*event*/) {
  share_height();
}

// The timeline gets the height that its tracks need, as far as the table can spare it.
void RunPage::share_height() {
  if (user_moved_splitter_) return;
  const int upper =
      run_.scene ? std::clamp(timeline_->full_height() + 2, height() / 4, height() * 66 / 100)
                 : height() * 42 / 100;
  stack_->setSizes({upper, height() - upper - 1});
}

void RunPage::clear_selection() {
  if (!run_.analysed) return;
  timeline_->clear_range();
  timeline_->select(std::nullopt);
}

void RunPage::follow_timeline() {
  const std::optional<Pick> pick = timeline_->state().selected;
  pick ? details_->show_event(*run_.scene, pick->event) : details_->show_run(*run_.analysed);
  if (table_leads_) return;
  timeline_->highlight(0, {});
  pick ? table_->mark(run_.scene->timeline().name(pick->event),
                      run_.scene->timeline().kind(pick->event))
       : table_->clear_mark();
}

void RunPage::follow_table(const OpRow& row) {
  const QScopedValueRollback leading(table_leads_, true);
  std::vector<EventId> events;
  if (run_.scene) events = events_of_row(run_.scene->timeline(), row.name, row.kind);
  if (const std::optional<Interval> range = timeline_->state().range) {
    std::erase_if(events, [&](EventId event) {
      return !range->contains(run_.scene->timeline().start(event));
    });
  }
  timeline_->highlight(0, events);
  if (events.empty()) return details_->show_row(row);

  // The view stays where it is if it holds one of them. The longest is the likeliest to matter.
  const Timeline& timeline = run_.scene->timeline();
  const TimelineState& state = timeline_->state();
  const auto is_in_view = [&](EventId event) {
    return static_cast<double>(timeline.end(event)) >= state.begin &&
           static_cast<double>(timeline.start(event)) <= state.begin + state.span;
  };
  const Pick best{0, *std::ranges::max_element(events, {}, [&](EventId event) {
                    return std::pair(is_in_view(event), timeline.duration(event));
                  })};
  timeline_->scroll_to(best);
  is_in_view(best.event) ? timeline_->select(best) : timeline_->reveal(best);
}

}  // namespace warpsight

#include "views/pages/run/run_page.h"

#include <QScopedValueRollback>
#include <QSplitter>
#include <algorithm>

#include "analysis/host/host_gap.h"
#include "views/common/widgets.h"
#include "views/pages/run/details_panel.h"
#include "views/pages/run/summary_view.h"
#include "views/tables/op_table_panel.h"
#include "views/timeline/timeline_view.h"

namespace warpsight {

RunPage::RunPage(Renderer renderer)
    : timeline_(new TimelineView(renderer)),
      table_(new OpTablePanel),
      details_(new DetailsPanel),
      summary_(column_of({})),
      stack_(splitter_of(Qt::Vertical, column_of({timeline_, summary_}), table_)) {
  QSplitter* columns = splitter_of(Qt::Horizontal, stack_, details_, {1000, 350});
  columns->setStretchFactor(0, 1);
  column_layout(this)->addWidget(columns);
  setFocusProxy(timeline_);

  connect(stack_, &QSplitter::splitterMoved, this, [this] { user_moved_splitter_ = true; });
  connect(timeline_, &TimelineView::selection_changed, this, &RunPage::follow_timeline);
  connect(timeline_, &TimelineView::range_changed, this, &RunPage::follow_range);
  connect(&timeline_->rows(), &RowArrangement::changed, this, [this] {
    if (timeline_->full_height() > timeline_->height()) share_height();
  });
  connect(timeline_, &TimelineView::gap_clicked, this, &RunPage::explain_gap);
  connect(timeline_, &TimelineView::samples_clicked, this, [this](const SampledCall& call) {
    follow_pane(call.pane);
    timeline_->selection().mark_time(pane_, call.time);
    details_->show_samples(*run_.scene, call, timeline_->state().panes[pane_].offset);
  });
  connect(table_, &OpTablePanel::range_dismissed, &timeline_->selection(), &Selection::clear_range);
  connect(table_, &OpTablePanel::events_chosen, this, &RunPage::follow_table);
  connect(table_, &OpTablePanel::row_chosen, details_, &DetailsPanel::show_row);
  connect(table_, &OpTablePanel::step_chosen, this, [this](Interval span) {
    timeline_->selection().mark_time(pane_, span);
    timeline_->viewport().frame_time(pane_, span);
  });
  connect(table_, &OpTablePanel::height_wish_changed, this, &RunPage::share_height);
  connect(table_, &OpTablePanel::kernel_activated, this, &RunPage::kernel_wanted);
  connect(details_, &DetailsPanel::kernel_wanted, this, &RunPage::kernel_wanted);
  connect(details_, &DetailsPanel::event_chosen, this, &RunPage::reveal);
}

void RunPage::show_run(const OpenRun& run) {
  if (run.analysed == run_.analysed && run.scene == run_.scene) return;
  const std::optional<std::size_t> rank = shows_job_ ? place_in_profile(run) : std::nullopt;
  if (rank) {
    timeline_->selection().select(std::nullopt);
    return follow_pane(*rank);
  }
  const OpenRun last = std::exchange(run_, run);
  const bool is_summary = run.analysed && !run.analysed->run->timeline;
  pane_ = 0;
  shows_job_ = false;
  clear_layout(summary_->layout());
  if (is_summary) summary_->layout()->addWidget(make_summary_view(*run.analysed));
  if (!run.scene || run.scene != last.scene)
    run.scene ? timeline_->show_run(run.scene) : timeline_->clear();
  timeline_->setVisible(!is_summary);
  summary_->setVisible(is_summary);
  if (!run.analysed || run.analysed != last.analysed) table_->show_run(run.analysed);
  run.analysed ? details_->show_run(*run.analysed) : details_->clear();
  offer_steps();
  show_found_steps();
  // The user may have chosen something before the analysis was ready.
  if (timeline_->state().range) follow_range();
  if (timeline_->state().selected) follow_timeline();
  share_height();
}

std::optional<std::size_t> RunPage::place_in_profile(const OpenRun& run) const {
  const auto found = std::ranges::find(profile_runs_, run.analysed, &OpenRun::analysed);
  if (found == profile_runs_.end()) return std::nullopt;
  return static_cast<std::size_t>(found - profile_runs_.begin());
}

const Overview* RunPage::overview() const {
  const std::optional<std::size_t> place = place_in_profile(run_);
  return place ? &profile_->runs[*place] : nullptr;
}

void RunPage::use_overview(std::shared_ptr<const ProfileOverview> profile,
                           std::vector<OpenRun> runs) {
  if (profile == profile_) return;
  profile_ = std::move(profile);
  profile_runs_ = std::move(runs);
  if (std::exchange(shows_job_, false)) show_run(std::exchange(run_, {}));
  offer_steps();
  // A digest is a rank of its job, and has nothing to draw.
  const auto is_drawn = [](const OpenRun& run) { return run.scene != nullptr; };
  if (profile_ && profile_->alignment.job && std::ranges::all_of(profile_runs_, is_drawn))
    show_job();
  show_found_steps();
}

void RunPage::show_found_steps() {
  if (run_.scene && run_.analysed && !place_in_profile(run_))
    timeline_->use_steps(*run_.scene, {run_.analysed, &run_.analysed->steps});
  for (std::size_t i = 0; profile_ && i < profile_runs_.size(); ++i) {
    if (profile_runs_[i].scene)
      timeline_->use_steps(*profile_runs_[i].scene, {profile_, &profile_->runs[i].steps});
  }
}

void RunPage::show_job() {
  std::vector<ScenePtr> ranks;
  ranks.reserve(profile_runs_.size());
  for (const OpenRun& run : profile_runs_) ranks.push_back(run.scene);
  clear_selection();
  timeline_->show_job(ranks, *profile_->alignment.job);
  shows_job_ = true;
  pane_ = *place_in_profile(run_);
  timeline_->set_main_pane(pane_);
  share_height();
}

// The overview has the steps of the range that the user chose.
void RunPage::offer_steps() {
  if (const std::optional<std::size_t> place = place_in_profile(run_))
    table_->offer_steps(profile_->runs[*place].steps);
}

// The table and the details are of one rank at a time.
void RunPage::follow_pane(std::size_t pane) {
  if (pane == pane_) return;
  timeline_->highlight(pane_, {});
  pane_ = pane;
  timeline_->set_main_pane(pane);
  run_ = profile_runs_[pane];
  table_->show_run(run_.analysed);
  details_->show_run(*run_.analysed);
  offer_steps();
  follow_range();
  emit rank_chosen(run_.analysed);
}

void RunPage::follow_range() {
  const TimelineState& state = timeline_->state();
  if (!run_.analysed) return;
  if (!state.range) return table_->set_range(std::nullopt);
  const Nanos offset = state.panes[pane_].offset;
  table_->set_range(Interval{state.range->begin + offset, state.range->end + offset},
                    state.range_is_on_gpu);
}

void RunPage::explain_gap(const Row& row, Nanos time) {
  if (!row.on_gpu && !row.has_role(TrackRole::Host)) return;
  follow_pane(row.pane);
  if (overview() == nullptr) return;
  if (row.on_gpu) {
    const auto gpu = std::ranges::find(overview()->gpus, row.process, &GpuOverview::process);
    if (gpu == overview()->gpus.end()) return;
    if (const std::optional<Gap> gap = gpu->gaps.at_time(time)) show_gap(*gap);
    return;
  }
  const Timeline& timeline = run_.scene->timeline();
  if (const auto gap = host_gap_at(timeline, timeline.track(row.track()).thread, time)) {
    timeline_->selection().mark_time(pane_, gap->span);
    details_->show_host_gap(*run_.scene, *overview(), *gap);
  }
}

void RunPage::show_gap(const Gap& gap) {
  const EventId behind = host_work_behind(run_.scene->timeline(), gap);
  timeline_->selection().select(behind == kNoEvent ? std::nullopt
                                                   : std::optional(Pick{pane_, behind}));
  timeline_->selection().mark_time(pane_, gap.span);
  details_->show_gap(*run_.scene, gap, run_.analysed->steps.thread, overview());
}

void RunPage::go_to_event(EventId event, Interval around) {
  timeline_->selection().clear_range();
  timeline_->selection().scroll_to({pane_, event});
  timeline_->selection().select(Pick{pane_, event});
  timeline_->selection().mark_time(pane_, around);
  timeline_->viewport().frame_time(pane_, around);
}

void RunPage::reveal(EventId event) {
  timeline_->selection().reveal({pane_, event});
}

void RunPage::go_to_gap(const Gap& gap) {
  gap.next == kNoEvent ? go_to_time(gap.span) : go_to_event(gap.next, gap.span);
  show_gap(gap);
  if (const std::optional<Pick> behind = timeline_->state().selected)
    timeline_->selection().scroll_to(*behind);
}

void RunPage::go_to_time(Interval time) {
  clear_selection();
  timeline_->selection().mark_time(pane_, time);
  timeline_->viewport().frame_time(pane_, time);
}

void RunPage::go_to_row(const OpRow& row) {
  table_->choose(row);
}

void RunPage::resizeEvent(QResizeEvent* /*event*/) {
  share_height();
}

// The timeline gets the height that its tracks need, as far as the table can spare it.
void RunPage::share_height() {
  if (user_moved_splitter_) return;
  const int upper = run_.scene ? std::clamp(timeline_->full_height() + 2, height() / 4,
                                            height() * (table_->wants_height() ? 40 : 66) / 100)
                               : height() * 42 / 100;
  stack_->setSizes({upper, height() - upper - 1});
}

void RunPage::clear_selection() {
  timeline_->selection().clear_range();
  timeline_->selection().select(std::nullopt);
}

void RunPage::follow_timeline() {
  const std::optional<Pick> pick = timeline_->state().selected;
  if (pick) {
    follow_pane(pick->pane);
    details_->show_event(*run_.scene, pick->event, timeline_->state().panes[pane_].offset,
                         overview());
  } else {
    run_.analysed ? details_->show_run(*run_.analysed) : details_->clear();
  }
  if (table_leads_ || !run_.analysed) return;
  timeline_->highlight(pane_, {});
  pick ? table_->mark(run_.scene->timeline().name(pick->event),
                      run_.scene->timeline().kind(pick->event), pick->event)
       : table_->clear_mark();
}

void RunPage::follow_table(const std::vector<EventId>& events) {
  const QScopedValueRollback leading(table_leads_, true);
  timeline_->highlight(pane_, events);
  if (events.empty() || !run_.scene) return;

  // The view stays where it is if it holds one of them. The longest is the likeliest to matter.
  const Timeline& timeline = run_.scene->timeline();
  const TimelineState& state = timeline_->state();
  const Nanos offset = state.panes[pane_].offset;
  const auto is_in_view = [&](EventId event) {
    return static_cast<double>(timeline.end(event) - offset) >= state.begin &&
           static_cast<double>(timeline.start(event) - offset) <= state.begin + state.span;
  };
  const Pick best{pane_, *std::ranges::max_element(events, {}, [&](EventId event) {
                    return std::pair(is_in_view(event), timeline.duration(event));
                  })};
  timeline_->selection().scroll_to(best);
  is_in_view(best.event) ? timeline_->selection().select(best)
                         : timeline_->selection().reveal(best);
}

}  // namespace warpsight

#include "views/timeline/timeline_view.h"

#include <QApplication>
#include <QTimer>
#include <algorithm>
#include <utility>

#include "analysis/ranks/job.h"
#include "views/common/milestone.h"
#include "views/timeline/layout.h"
#include "views/timeline/rows.h"
#include "views/timeline/timeline_input.h"

namespace warpsight {

TimelineView::TimelineView(Renderer renderer) {
  const FrameSource frames = [this] {
    state_.pixel_ratio = devicePixelRatioF();
    const char* milestone = state_.shows_sketch() ? "sketch" : "timeline";
    if (!state_.panes.empty()) QTimer::singleShot(0, this, [=] { log_milestone(milestone); });
    return lay_out(state_);
  };
  canvas_ = renderer == Renderer::OpenGl ? make_opengl_canvas(frames) : make_raster_canvas(frames);
  canvas_->setParent(this);
  canvas_->lower();
  canvas_->setAttribute(Qt::WA_TransparentForMouseEvents);
  setFocusPolicy(Qt::StrongFocus);
  setMouseTracking(true);
  setMinimumSize(420, 120);
  setAccessibleName(tr("Timeline"));
  input_ = std::make_unique<TimelineInput>(*this, state_);
  connect(&viewport_, &Viewport::moved, this, &TimelineView::redraw);
  connect(&rows_, &RowArrangement::changed, this, &TimelineView::restack);
  connect(&rows_, &RowArrangement::filtered, this, [this] { viewport_.scroll_bar().setValue(0); });
  connect(&marks_, &MarkEditor::changed, this, &TimelineView::restack);
  connect(&marks_, &MarkEditor::changed, this, &TimelineView::marks_changed);
  connect(&selection_, &Selection::event_changed, this, &TimelineView::selection_changed);
  connect(&selection_, &Selection::range_changed, this, &TimelineView::range_changed);
  connect(&selection_, &Selection::place_changed, this, &TimelineView::redraw);
}

void TimelineView::show_run(const ScenePtr& scene) {
  reset({{scene}}, scene->rows());
  const auto found = std::ranges::find(saved_views_, scene,
                                       [](const SavedView& saved) { return saved.scene.lock(); });
  if (found == saved_views_.end()) return;
  if (!found->rows.empty()) {
    state_.rows = std::move(found->rows);
    rows_.reset(true);
    restack();
  }
  viewport_.show_time(found->begin, found->span);
  viewport_.scroll_by(found->scroll);
  saved_views_.erase(found);
}

void TimelineView::show_next_sketch(const ScenePtr& scene) {
  if (state_.panes.empty()) return show_run(scene);
  // An open menu and a dragged row hold places in the old one.
  if (state_.drop_line || QApplication::activePopupWidget() != nullptr) emit runs_changed();
  const Nanos earlier_by = state_.panes[0].scene->timeline().origin - scene->timeline().origin;
  selection_.select(std::nullopt);
  selection_.forget_history();
  rows_.replace(scene->rows());
  state_.panes = {{scene}};
  state_.hovered.reset();
  if (state_.range)
    state_.range = {state_.range->begin + earlier_by, state_.range->end + earlier_by};
  restack();
  if (!viewport_.has_moved()) return viewport_.keep_whole();
  viewport_.show_time(state_.begin + static_cast<double>(earlier_by), state_.span);
}

void TimelineView::show_pair(const ScenePtr& before, const ScenePtr& after) {
  reset({{before}, {after}}, rows_of_pair(*before, *after));
}

void TimelineView::show_prediction(const ScenePtr& measured, const ScenePtr& predicted,
                                   const QString& note) {
  std::vector<Row> rows = rows_of_pair(*measured, *predicted);
  // With no ribbons to meet, the second has its title on top too.
  const auto ribbons = std::ranges::find(rows, &ribbon_track(), &Row::kind);
  std::reverse(ribbons + 1, rows.end());
  for (Row& row : rows) {
    if (!row.is_group()) continue;
    row.name = row.pane == 0 ? tr("Measured") : tr("Predicted");
    row.note = row.pane == 0 ? note : tr("not a measurement");
  }
  reset({{measured}, {predicted}}, std::move(rows));
}

void TimelineView::show_path(std::shared_ptr<const std::vector<PathLeg>> legs) {
  state_.path = std::move(legs);
  canvas_->update();
}

void TimelineView::show_job(const std::vector<ScenePtr>& ranks, const Job& job) {
  std::vector<Pane> panes;
  for (std::size_t run = 0; run < ranks.size(); ++run) {
    Pane& pane = panes.emplace_back(Pane{ranks[run], -job.offsets[run]});
    for (const Collective& collective : job.collectives) {
      const Collective::Share* share = collective.share_of(run);
      if (share == nullptr) continue;
      const Nanos start = pane.scene->timeline().start(share->event);
      pane.waits.push_back({{start, start + share->wait}, share->event});
    }
    std::ranges::sort(pane.waits, {}, &Wait::span);
  }
  std::vector<Row> rows = rows_of_job(panes, job.worst_error);
  reset(std::move(panes), std::move(rows));
}

void TimelineView::reset(std::vector<Pane> panes, std::vector<Row> rows) {
  marks_.end_note(true);
  if (state_.panes.size() == 1) {
    saved_views_.push_back({state_.panes[0].scene,
                            rows_.is_arranged() ? std::move(state_.rows) : std::vector<Row>(),
                            state_.begin, state_.span, state_.scroll});
  }
  state_ = {.panes = std::move(panes), .rows = std::move(rows), .pointer = state_.pointer};
  std::erase_if(saved_views_, [](const SavedView& saved) { return saved.scene.expired(); });
  selection_.forget_history();
  rows_.reset(false);
  marks_.set_current(std::nullopt);
  marks_.read();
  viewport_.reset();
  restack();
  emit runs_changed();
}

void TimelineView::use_steps(const Scene& scene, std::shared_ptr<const Steps> steps) {
  const auto pane = std::ranges::find_if(
      state_.panes, [&](const Pane& each) { return each.scene.get() == &scene; });
  if (pane == state_.panes.end()) return;
  if (!std::exchange(pane->found_steps, std::move(steps))) viewport_.show_steady_steps();
  canvas_->update();
}

void TimelineView::set_main_pane(std::size_t pane) {
  if (pane < state_.panes.size()) state_.main_pane = pane;
  canvas_->update();
}

void TimelineView::restack() {
  state_.size = size();
  rows_.restack();
  QScrollBar& bar = viewport_.scroll_bar();
  const double hidden = state_.header_height() + state_.stack.height - height();
  const int bar_width = hidden > 0 ? bar.sizeHint().width() : 0;
  canvas_->setGeometry(0, 0, width() - bar_width, height());
  state_.size = canvas_->size();
  bar.setVisible(hidden > 0);
  bar.setRange(0, static_cast<int>(std::clamp(hidden, 0.0, 2e9)));
  bar.setPageStep(qRound(state_.area_of(TimelineState::Part::Scrolling).height()));
  bar.setGeometry(width() - bar_width, 0, bar_width, height());
  // A pair that is too tall shows its middle, where the streams face each other.
  if (state_.stack.is_pair && !rows_.is_arranged()) bar.setValue(bar.maximum() / 2);
  redraw();
}

void TimelineView::redraw() {
  state_.hover();
  canvas_->update();
}

// Another view of the run may have changed its marks.
void TimelineView::showEvent(QShowEvent* /*event*/) {
  marks_.read();
  restack();
}

int TimelineView::full_height() const {
  return static_cast<int>(std::min(state_.header_height() + rows_.full_height(), 1e6));
}

void TimelineView::align(Interval before, Interval after) {
  state_.panes[0].offset = before.begin;
  state_.panes[1].offset = after.begin;
  state_.range.reset();
  selection_.forget_history();
  marks_.read();
  viewport_.show_time(0, static_cast<double>(std::max(before.length(), after.length())));
}

void TimelineView::set_ribbons(std::vector<Ribbon> ribbons, const QString& title,
                               const QString& note) {
  state_.ribbons = std::move(ribbons);
  for (Row& row : state_.rows) {
    if (row.kind != &ribbon_track()) continue;
    row.name = title;
    row.second_line = note;
  }
  canvas_->update();
}

void TimelineView::highlight(std::size_t pane, std::span<const EventId> events) {
  if (pane >= state_.panes.size()) return;
  const Scene& scene = *state_.panes[pane].scene;
  Highlights& highlighted = state_.panes[pane].highlighted = {scene.lanes().positions_of(events)};
  if (!events.empty()) highlighted.by_event.resize(scene.timeline().size());
  for (const EventId event : events) highlighted.by_event[index_of(event)] = true;
  state_.dims_others = std::ranges::any_of(
      state_.panes, [](const Pane& each) { return !each.highlighted.positions.empty(); });
  canvas_->update();
}

void TimelineView::show_matches(std::shared_ptr<const Matches> matches) {
  // The latest wish wins over a table's highlight.
  for (std::size_t pane = 0; matches && pane < state_.panes.size(); ++pane) highlight(pane, {});
  state_.matches = std::move(matches);
  canvas_->update();
}

}  // namespace warpsight
